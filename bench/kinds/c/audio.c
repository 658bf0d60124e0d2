// Each peer decodes a file to interleaved 16-bit samples. With `keep`, it returns them all.
// Without, it decodes into one small buffer again and again, and returns only their count.

#define OV_EXCLUDE_STATIC_CALLBACKS
#include <FLAC/stream_decoder.h>
#include <mpg123.h>
#include <stdbool.h>
#include <stdlib.h>
#include <vorbis/vorbisfile.h>
// Last, since it defines short macros.
#include <stb/stb_vorbis.h>

enum { STREAMED = 4096 };

typedef struct {
    short *samples;
    size_t count;
} Decoded;

static Decoded reserve(size_t samples, bool keep) {
    return (Decoded){malloc(sizeof(short) * ((keep ? samples : 0) + STREAMED)), 0};
}

static short *next(Decoded *out, bool keep) { return out->samples + (keep ? out->count : 0); }

// It lacks floor 0.
bool stb_vorbis_opens(const char *path) {
    stb_vorbis *ogg = stb_vorbis_open_filename(path, NULL, NULL);
    stb_vorbis_close(ogg);
    return ogg != NULL;
}

// It streams from memory too, which is faster than its own reading of files.
Decoded decode_stb_vorbis(const char *path, bool keep) {
    FILE *file = fopen(path, "rb");
    fseek(file, 0, SEEK_END);
    long len = ftell(file);
    rewind(file);
    unsigned char *bytes = malloc(len);
    if (fread(bytes, 1, len, file) != len) abort();
    fclose(file);
    stb_vorbis *ogg = stb_vorbis_open_memory(bytes, len, NULL, NULL);
    if (!ogg) abort();
    int channels = ogg->channels, frames;
    Decoded out = reserve((size_t)stb_vorbis_stream_length_in_samples(ogg) * channels, keep);
    while ((frames = stb_vorbis_get_samples_short_interleaved(ogg, channels, next(&out, keep), STREAMED)))
        out.count += frames * channels;
    stb_vorbis_close(ogg);
    free(bytes);
    return out;
}

Decoded decode_libvorbis(const char *path, bool keep) {
    OggVorbis_File ogg;
    if (ov_fopen(path, &ogg)) abort();
    Decoded out = reserve(ov_pcm_total(&ogg, -1) * ov_info(&ogg, -1)->channels, keep);
    long bytes;
    while ((bytes = ov_read(&ogg, (char *)next(&out, keep), 2 * STREAMED, 0, 2, 1, NULL)) > 0)
        out.count += bytes / 2;
    ov_clear(&ogg);
    return out;
}

Decoded decode_mpg123(const char *path, bool keep) {
    mpg123_handle *mp3 = mpg123_new(NULL, NULL);
    long rate;
    int channels, encoding;
    if (mpg123_open(mp3, path) || mpg123_getformat(mp3, &rate, &channels, &encoding)) abort();
    Decoded out = reserve(mpg123_length(mp3) * channels, keep);
    for (int status = MPG123_OK; status == MPG123_OK;) {
        size_t bytes;
        status = mpg123_read(mp3, next(&out, keep), 2 * STREAMED, &bytes);
        out.count += bytes / 2;
    }
    mpg123_delete(mp3);
    return out;
}

static void on_flac_info(const FLAC__StreamDecoder *flac, const FLAC__StreamMetadata *block, void *out) {
    const FLAC__StreamMetadata_StreamInfo *info = &block->data.stream_info;
    *(Decoded *)out = reserve(info->total_samples * info->channels, true);
}

static FLAC__StreamDecoderWriteStatus on_flac_frame(
    const FLAC__StreamDecoder *flac, const FLAC__Frame *frame, const FLAC__int32 *const planes[], void *out) {
    short *samples = next(out, true);
    size_t frames = frame->header.blocksize;
    if (frame->header.channels == 1) {
        for (size_t at = 0; at < frames; at++) samples[at] = planes[0][at];
    } else {
        for (size_t at = 0; at < frames; at++) samples[2 * at] = planes[0][at], samples[2 * at + 1] = planes[1][at];
    }
    ((Decoded *)out)->count += frames * frame->header.channels;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void on_flac_error(const FLAC__StreamDecoder *flac, FLAC__StreamDecoderErrorStatus status, void *out) { abort(); }

// Only for 16-bit mono and stereo, and it always keeps the samples.
Decoded decode_libflac(const char *path, bool keep) {
    Decoded out = {0};
    FLAC__StreamDecoder *flac = FLAC__stream_decoder_new();
    if (FLAC__stream_decoder_init_file(flac, path, on_flac_frame, on_flac_info, on_flac_error, &out)) abort();
    FLAC__stream_decoder_process_until_end_of_stream(flac);
    FLAC__stream_decoder_delete(flac);
    return out;
}
