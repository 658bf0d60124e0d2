// The shapes of the routes' replies, which `docs/inspector.md` describes.

interface Named { kind: string; descriptor: string }

interface Status {
  version: number; name: string; run: string; token: string; now_ms: number; events: number;
  bytes: number; budget: number | null; in_memory: number; pending: number; problems: number;
  recording: "off" | "on" | "done" | "game";
}

interface Row extends Named {
  status: string; bytes: number; source_bytes: number | null; load_ms: number | null;
  library: string | null; stamp: string;
}
interface Listing {
  total: number; bytes: number; assets: Row[]; kinds: Record<string, number>;
  libraries: { label: string; name: string }[];
}

interface Explained { file: string | null; needed_by: string[]; message: string; remedy: string | null }
interface Offer { library: string; version: number | null; is_deletion: boolean; standing: string }
interface Relative extends Named { relation: string; status: string; bytes: number }
interface Holder extends Partial<Named> { reason: string; count?: number }
interface Asset extends Named {
  status: string; bytes: number; load_ms: number | null; reloads: number; priority: number | null;
  is_on_device: boolean; stamp: string; files_read: string[]; error: Explained | null; reload_error: Explained | null;
  file: { path: string; bytes: number; library: string; is_cooked: boolean; offers: Offer[] } | null;
  warnings: Explained[]; kept_by: Holder[]; dependencies: Relative[]; dependents: Relative[];
  streamed: StreamedLevels[];
}

type Fact = boolean | number | string | Fact[] | { [name: string]: Fact };
interface ImagePreview { type: "image"; levels: number; layers: number }
interface AnimationPreview { type: "animation"; frames_ms: number[]; clips: { name: string; frames: number[] }[] }
type Preview = ImagePreview | AnimationPreview | { type: "sound" | "picture" } | { type: "text"; text: string };
interface Contents {
  error?: Explained; bytes?: number; whole_bytes?: number | null; facts?: Record<string, Fact>; dependencies?: Relative[];
  preview?: Preview | null;
}

interface Form extends Named {
  target?: string; role?: string; format: string; width: number; height: number; psnr?: number;
  stored_bytes: number; video_bytes: number;
}
interface Shipped {
  can_cook: boolean; profiles: string[]; profile: string | null; game_profile: string | null;
  stamp: string | null; forms: (Form | Named)[]; error: Explained | null;
}

interface Setting {
  key: string; help: string; value: string | null; project_value: string | null; is_own: boolean; own_value: string | null; choices: string[];
  is_read_by_games: boolean; rule: { line: number | null; files: string[] } | null;
}
interface Settings { saved_in: string | null; revision: string | null; text: string | null; settings: Setting[] }

interface Moment extends Named {
  what: string; bytes: number; thread: number; start_ms: number; ms: number; waiting_ms?: number;
  reading_ms?: number; decoding_ms?: number; is_prefetch?: boolean; place?: string;
}
interface Timeline {
  now_ms: number; next: number; missed: number; threads: string[]; frame_thread: number | null;
  events: Moment[];
}
interface Stall { file: string; line: number; thread: string; count: number; total_ms: number; is_in_frame: boolean; longest: Moment }
interface Churn extends Named { count: number; total_ms: number; bytes: number }
interface Loads {
  loads: number; hits: number; misses: number; reloads: number; prefetches_used: number;
  frame_stalls: number; frame_stalls_ms: number;
  prefetches_wasted: number; prefetches: Moment[]; stalls: Stall[]; churn: Churn[];
}

interface Usage { count: number; bytes: number }
interface Samples {
  at_ms: number[]; bytes: number[]; budget: (number | null)[]; evictions: number[];
  kinds: Record<string, number[]>;
}
interface Snapshot { id: number; at_ms: number; count: number; bytes: number }
interface KindUsage { kind: string; budget: number | null; held: Usage; cached: Usage }
interface Memory {
  bytes: number; asset_bytes: number; peak_asset_bytes: number; budget: number | null;
  strategy: string; kinds: KindUsage[]; samples: Samples; eviction_count: number;
  evictions: Moment[]; snapshots: Snapshot[];
}
interface Tile {
  name: string; bytes: number; count: number; kind: string; descriptor?: string; folder?: string;
  children?: Tile[];
}
interface Change extends Named {
  before: { bytes: number; is_held: boolean } | null; after: { bytes: number; is_held: boolean } | null;
  growth: number; held_growth: number;
}
interface Difference { count: number; growth: number; held_growth: number; kinds: Record<string, number>; changes: Change[] }

interface DeviceSamples {
  at_ms: number[]; bytes: number[]; streamed_bytes: number[]; wanted_bytes: number[]; budget: (number | null)[];
}
interface Device {
  id: number; engine: string; objects: number; pending: number; streamed: number; bytes: number;
  streamed_bytes: number; wanted_bytes: number; budget: number | null; samples: DeviceSamples;
}
interface Devices { devices: Device[] }
/** Levels are null until they are known. Their pixels are also null if they are enough for any size. */
interface StreamedRow extends Named {
  device: number; wanted: number | null; wanted_pixels: number | null; resident: number | null;
  resident_pixels: number | null; blur: number | null; bytes: number; error: Explained | null;
}
interface Streamed { total: number; blurred: number; is_complete: boolean; assets: StreamedRow[] }
interface StreamedLevels extends StreamedRow { coarse: number; levels: { pixels: number | null; bytes: number }[] }

interface Problem extends Explained, Partial<Named> { what: string }
interface Finding { kind: string; severity: string; path: string | null; message: string; remedy: string | null }
type Check =
  | { state: "idle" }
  | { state: "running"; done: number; total: number }
  | { state: "done"; errors: number; warnings: number; findings: Finding[] }
  | { state: "failed" | "unavailable"; error: string };
interface Problems { problems: Problem[]; has_more: boolean; check: Check }

interface Library {
  label: string; name: string; layer: string; prefix: string; location: string | null;
  configuration: Record<string, string>; signer: string | null; is_trusted: boolean;
  is_encrypted: boolean; version: number | null; files_served: number; files_hidden: number;
}
interface Overlap { path: string; is_conflict: boolean; offers: Offer[] }
interface Libraries { libraries: Library[]; overlap_count: number; conflict_count: number; overlaps: Overlap[] }
