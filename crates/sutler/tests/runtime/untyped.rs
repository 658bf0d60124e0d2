//! Assets whose kind is known only at run time.

use sutler::vfs::Memory;
use sutler::{AnyKind, Assets, Bytes, Context, ErrorKind, Key, Kind, LoadResult};
use sutler::{Priority, Relation, Status};

/// Holds one file, consumes another and refers to a third, all without naming their type.
struct Bundle(usize, #[expect(dead_code)] sutler::AnyAsset);

impl Kind for Bundle {
    const NAME: &'static str = "bundle";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let [held, consumed, referred] = ["a", "b", "c"].map(|it| AnyKind::of::<Bytes>().key(it));
        context.start_any(&consumed);
        let held = context.hold_any(&held)?;
        let len = context.consume_any(&consumed)?.downcast::<Bytes>().unwrap().len();
        context.refer_to_any(&referred);
        Ok(Self(len, held))
    }

    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }
}

fn game() -> (Assets, Memory) {
    let files = Memory::new("game");
    files.insert("a", "1").unwrap();
    files.insert("b", "22").unwrap();
    (Assets::builder().mount(files.clone()).threads(0).build().unwrap(), files)
}

#[test]
fn an_untyped_request_is_for_the_same_asset_as_a_typed_one_and_follows_reloads() {
    let (assets, files) = game();
    let key = assets.any_key("A", Some("bytes")).unwrap();
    let request = assets.request_any(&key, Priority::LOW);
    assert!(request.ready().is_none() && request.info().status() == Status::Queued);
    let asset = request.wait().unwrap();
    assert_eq!(asset.downcast::<Bytes>(), Some(assets.load::<Bytes>("a").unwrap()));
    assert!(asset.downcast::<Bundle>().is_none());
    assert_eq!((assets.stats().hits, assets.stats().misses), (1, 1));

    files.insert("a", "333").unwrap();
    assets.reload_changed();
    assert_eq!(asset.info().revision(), 1);
    assert_eq!(asset.snapshot().downcast::<Bytes>().unwrap().len(), 3);
    drop((request, asset));
    assert_eq!(assets.find(&key).unwrap().status(), Status::Cached);
}

#[test]
fn dropping_an_untyped_request_cancels_it_and_a_failure_reaches_it() {
    let (assets, _) = game();
    drop(assets.request_any(&Key::<Bytes>::new("a").into(), Priority::NORMAL));
    assets.update();
    assert_eq!(assets.status::<Bytes>("a"), Status::Unloaded);

    let missing = Key::<Bytes>::new("missing").into();
    assert_eq!(assets.load_any(&missing).unwrap_err().kind(), ErrorKind::NotFound);
    let request = assets.request_any(&missing, Priority::NORMAL);
    assert_eq!(request.wait().unwrap_err().kind(), ErrorKind::NotFound);
    assert!(request.ready().is_none() && request.info().error().is_some());
}

#[test]
fn a_loader_can_depend_on_untyped_keys() {
    let (assets, files) = game();
    let bundle = assets.load::<Bundle>("all").unwrap();
    let relations: Vec<_> = bundle.info().dependencies().iter().map(|it| it.relation()).collect();
    assert_eq!(relations, [Relation::Holds, Relation::Consumes, Relation::Refers]);
    assert_eq!(["a", "b"].map(|it| assets.status::<Bytes>(it)), [Status::Loaded, Status::Cached]);
    files.insert("b", "4444").unwrap();
    assets.reload_changed();
    assert_eq!(bundle.read().0, 4);
}

#[cfg(feature = "inspect")]
#[test]
fn a_monitor_sees_loads_until_it_is_dropped_and_does_not_keep_its_manager() {
    use sutler::monitor::{Monitor, RunOutcome, TimelineEventKind};

    let (assets, _) = game();
    let first = Monitor::attach(&assets, "tool").unwrap();
    assert!(Monitor::attach(&assets, "tool").is_err());
    first.detach();
    let monitor = Monitor::attach(&assets, "tool").unwrap();
    drop(first);
    assets.load::<Bytes>("a").unwrap();
    let event = monitor.collect(Default::default()).events.pop_front().unwrap();
    assert!(matches!(event.what, TimelineEventKind::Run { outcome: RunOutcome::Loaded, .. }));
    assert_eq!((event.kind, &*event.descriptor), ("bytes", "a"));
    drop(assets);
    assert!(monitor.manager().is_none());
}
