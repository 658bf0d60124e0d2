//! The game's statistics in Prometheus's text format.

use prometheus::{CounterVec, GaugeVec, Opts, Registry, Result, TextEncoder};
use sutler::DeviceStats;

use crate::game::Game;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;

type DeviceGauge = (&'static str, &'static str, fn(&DeviceStats) -> Option<u64>);

const DEVICE_GAUGES: [DeviceGauge; 7] = [
    ("device_bytes", "Video memory in use.", |it| Some(it.bytes)),
    ("device_budget_bytes", "The device's budget, if it has one.", |it| it.budget),
    ("device_streamed_bytes", "What streamed assets take.", |it| Some(it.streamed_bytes)),
    ("device_wanted_bytes", "What their wanted levels would take.", |it| Some(it.wanted_bytes)),
    ("device_objects", "Finished objects.", |it| Some(it.objects as u64)),
    ("device_pending", "Objects yet to be loaded or uploaded.", |it| Some(it.pending as u64)),
    ("device_streamed_assets", "Assets that are streamed.", |it| Some(it.streamed as u64)),
];

pub(crate) fn export(call: &Call<'_>) -> RouteResult {
    let text = measure(&call.game, &call.session.name).map_err(HttpError::internal)?;
    Ok(Reply::new("text/plain; version=0.0.4; charset=utf-8", text.into_bytes()))
}

fn measure(game: &Game, name: &str) -> Result<String> {
    let registry = Registry::new_custom(Some("sutler".into()), None)?;
    let gauge = |name: &str, help: &str, labels: &[&str]| {
        let gauge = GaugeVec::new(Opts::new(name, help), labels)?;
        registry.register(Box::new(gauge.clone())).map(|()| gauge)
    };
    let counter = |name: &str, help: &str, labels: &[&str]| {
        let counter = CounterVec::new(Opts::new(name, help), labels)?;
        registry.register(Box::new(counter.clone())).map(|()| counter)
    };
    let (stats, unlabelled) = (game.live_stats(), &[] as &[&str]);

    gauge("game_info", "The game's name.", &["name"])?.with_label_values(&[name]).set(1.0);
    let libraries = gauge("library_info", "The mounted libraries.", &["label", "name"])?;
    for mount in game.tree().mounts() {
        libraries.with_label_values(&[mount.label(), mount.name()]).set(1.0);
    }
    let level = |name, help, value| -> Result<()> {
        gauge(name, help, &[])?.with_label_values(unlabelled).set(value);
        Ok(())
    };
    let total = |name, help, value| -> Result<()> {
        counter(name, help, &[])?.with_label_values(unlabelled).inc_by(value);
        Ok(())
    };
    level("memory_bytes", "Memory that counts against the budget.", stats.bytes as f64)?;
    if let Some(budget) = stats.budget {
        level("budget_bytes", "The budget, if there is one.", budget as f64)?;
    }
    level("peak_asset_bytes", "The most that assets have taken.", stats.peak_asset_bytes as f64)?;
    level("queue_depth", "Loads that wait for a worker.", stats.queue_depth as f64)?;
    level(
        "longest_block_seconds",
        "The longest blocking load.",
        stats.longest_block.as_secs_f64(),
    )?;
    total("hits_total", "Requests for an asset that was in memory.", stats.hits as f64)?;
    total("misses_total", "Requests that needed a load.", stats.misses as f64)?;
    total("evictions_total", "Assets that were evicted.", stats.evictions as f64)?;
    total("reloads_total", "Assets whose value was replaced.", stats.reloads as f64)?;
    total(
        "prefetches_used_total",
        "Prefetches that were requested.",
        stats.prefetches_used as f64,
    )?;
    total(
        "prefetches_wasted_total",
        "Prefetches that went unused.",
        stats.prefetches_wasted as f64,
    )?;
    total(
        "blocked_seconds_total",
        "Time spent in blocking loads.",
        stats.blocked_time.as_secs_f64(),
    )?;

    let counts = gauge("assets", "Assets, by kind and status.", &["kind", "status"])?;
    let sizes = gauge("asset_bytes", "Assets' memory, by kind and status.", &["kind", "status"])?;
    let loads = counter("loads_total", "Finished loads.", &["kind"])?;
    let times = counter("load_seconds_total", "Time spent on loads.", &["kind"])?;
    // Two kinds may share a name, so their figures add up.
    for kind in &stats.kinds {
        for (status, amount) in [("loaded", kind.held), ("cached", kind.cached)] {
            counts.with_label_values(&[kind.name, status]).add(amount.count as f64);
            sizes.with_label_values(&[kind.name, status]).add(amount.bytes as f64);
        }
        for (status, count) in
            [("queued", kind.queued), ("loading", kind.loading), ("failed", kind.failed)]
        {
            counts.with_label_values(&[kind.name, status]).add(count as f64);
        }
        loads.with_label_values(&[kind.name]).inc_by(kind.loads.count as f64);
        times.with_label_values(&[kind.name]).inc_by(kind.load_time.as_secs_f64());
    }

    let devices = game.monitor.devices();
    let engines = gauge("device_info", "The devices' engines.", &["device", "engine"])?;
    for device in &devices {
        engines.with_label_values(&[device.id.to_string().as_str(), device.engine]).set(1.0);
    }
    for (name, help, figure) in DEVICE_GAUGES {
        let values = gauge(name, help, &["device"])?;
        for device in &devices {
            if let Some(value) = figure(&device.stats) {
                values.with_label_values(&[device.id.to_string()]).set(value as f64);
            }
        }
    }
    TextEncoder::new().encode_to_string(&registry.gather())
}
