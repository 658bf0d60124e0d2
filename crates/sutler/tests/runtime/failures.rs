//! Bad input fails one request, with a message that says why.

use sutler::{Assets, Bytes, ErrorKind, Key, Priority, Status};

use crate::rig::{Rig, Script, memory, rig, start_logging};

#[test]
fn a_missing_file_names_the_chain_the_library_and_a_near_name() {
    let files = [
        ("levels/forest", "hold:tree"),
        ("tree", "hold:textures/bark.png"),
        ("textures/bark_01.png", ""),
        ("textures/leaf.png", ""),
    ];
    let error = rig(0, &files).assets.load::<Script>("levels/forest").unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot load \"levels/forest\"\n  needs \"tree\"\n  needs \"textures/bark.png\": no such file in game\n  did you mean \"textures/bark_01.png\"?"
    );
    assert_eq!((error.kind(), error.file()), (ErrorKind::NotFound, Some("textures/bark.png")));
    assert!(error.chain().eq(["levels/forest", "tree", "textures/bark.png"]));
}

#[test]
fn near_names_for_a_warning_are_sought_only_when_it_is_read() {
    let builder =
        Assets::builder().mount(memory(&[("hut.model", "")])).format(&["model"], |context| {
            context
                .warn(sutler::Error::new(ErrorKind::NotFound, "has no wood").in_file("wood.png"));
            Ok(Bytes::new(Vec::new()))
        });
    let assets = builder.build().unwrap();
    let _held = assets.load::<Bytes>("hut.model").unwrap();
    assets.tree().mount(memory(&[("maps/wood.png", "")]));
    let warnings = assets.info::<Bytes>("hut.model").unwrap().warnings();
    assert_eq!(warnings[0].remedy(), Some("did you mean \"maps/wood.png\"?"));
}

#[test]
fn bad_descriptors_say_what_is_wrong() {
    let Rig { assets, .. } = rig(0, &[("a", "")]);
    for (descriptor, cause) in [
        ("", "the key is empty"),
        (" \t", "the key is empty"),
        ("a{Path=x", "a '{' is not closed"),
        ("aPath=x}", "a '}' has no '{'"),
        ("{Flag}", "there is nothing before the flags"),
        ("a{=3}", "\"=3\" is not a flag"),
        ("a{One,Two}", "\"One,Two\" is not a flag"),
        ("a{X=1;x=2}", "has two values"),
        ("../a", "leaves the root"),
        ("x/../../a", "leaves the root"),
        ("..\\a", "leaves the root"),
        (&"x/".repeat(3000), "longer than 4096 bytes"),
        (&"x".repeat(300_000), "longer than 262144 bytes"),
    ] {
        let error = assets.load::<Bytes>(descriptor).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadDescriptor, "{error}");
        assert!(error.message().contains(cause), "{error}");
        assert!(error.to_string().len() < 1000);
    }
    assert_eq!(assets.load(Key::<Bytes>::EMPTY).unwrap_err().message(), "the key is empty");
}

#[test]
fn a_cycle_is_printed() {
    for threads in [0, 3] {
        let Rig { assets, .. } = rig(
            threads,
            &[
                ("a", "hold:b"),
                ("b", "consume:c"),
                ("c", "hold:a"),
                ("self", "hold:self"),
                ("fine", "name:fine"),
            ],
        );
        let error = assets.load::<Script>("a").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cycle);
        assert!(error.message().ends_with("\"a\" → \"b\" → \"c\" → \"a\""), "{error}");
        assert_eq!(assets.load::<Script>("self").unwrap_err().kind(), ErrorKind::Cycle);
        assert!(assets.load::<Script>("fine").is_ok());
    }
}

#[test]
fn a_loader_that_recurses_for_ever_is_stopped() {
    let builder = Assets::builder().threads(0).procedural("count", |context, count| {
        Ok(Bytes::clone(&*context.consume(format!("count:{}", count.parse::<u32>()? + 1))?))
    });
    let error = builder.build().unwrap().load::<Bytes>("count:0").unwrap_err();
    assert_eq!((error.kind(), error.chain().len()), (ErrorKind::TooLarge, 257));
    assert!(error.to_string().lines().count() < 15, "{error}");
}

#[test]
fn a_panic_fails_its_request_and_spares_the_worker() {
    let Rig { assets, .. } = rig(1, &[("top", "hold:bad"), ("bad", "panic"), ("good", "")]);
    let error = pollster::block_on(assets.request::<Script>("top", Priority::NORMAL)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot load \"top\"\n  needs \"bad\": the script loader panicked: as scripted"
    );
    assert_eq!(error.kind(), ErrorKind::Panicked);
    assert!(pollster::block_on(assets.request::<Script>("good", Priority::NORMAL)).is_ok());
}

#[test]
#[cfg(feature = "xml")]
fn a_file_of_another_kind_says_which() {
    let error = rig(0, &[("notes.txt", "plain words")])
        .assets
        .load::<sutler::Xml>("notes.txt")
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongKind);
    assert_eq!(error.remedy(), Some("it was asked for as kind xml, but its name says text"));
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let assets = Assets::builder()
        .mount(memory(&[("four", "1234"), ("five", "12345")]))
        .size_limit(4)
        .build()
        .unwrap();
    assert!(assets.load::<Bytes>("four").is_ok());
    assert_eq!(assets.load::<Bytes>("five").unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn a_loader_can_go_on_without_a_dependency() {
    let Rig { assets, .. } = rig(0, &[("a", "try:missing try:b"), ("b", "")]);
    let a = assets.load::<Script>("a").unwrap();
    assert_eq!((a.read().held.len(), a.info().dependencies().len()), (1, 2));
}

#[test]
fn a_failure_is_remembered_and_logged_once_and_so_is_an_unused_flag() {
    let log = start_logging();
    let Rig { assets, runs, .. } = rig(0, &[("logged-once", "fail")]);
    for _ in 0..5 {
        assert!(assets.get::<Script>("logged-once").is_none());
        assets.update();
        assert!(assets.load::<Script>("logged-once").is_err());
    }
    assert_eq!(runs.all().len(), 1);
    for _ in 0..2 {
        drop(assets.load::<Bytes>("logged-once{Linaer;Path=x}").unwrap());
    }
    let logged: Vec<_> =
        log.lock().unwrap().iter().filter(|line| line.contains("logged-once")).cloned().collect();
    assert_eq!(
        logged,
        [
            "cannot load \"logged-once\": scripted failure",
            "\"logged-once{Linaer;Path=x}\": no bytes loader uses the flag Linaer"
        ]
    );
}

#[test]
fn a_retry_reaches_the_dependency_that_failed_and_the_requests_that_wait() {
    let Rig { assets, files, .. } = rig(0, &[("a", "hold:b")]);
    let request = assets.request::<Script>("a", Priority::NORMAL);
    assets.update();
    assert_eq!(request.error().unwrap().kind(), ErrorKind::NotFound);
    files.insert("b", "").unwrap();
    assert!(assets.load::<Script>("a").is_err());

    assert!(assets.retry::<Script>("a"));
    assert_eq!(request.status(), Status::Queued);
    assets.update();
    assert!(request.ready().is_some());
    assert!(!assets.retry::<Script>("a"));
}

#[test]
fn a_retry_finds_a_file_made_on_disk_since() {
    let folder = tempfile::tempdir().unwrap();
    let assets = Assets::open(folder.path()).unwrap();
    assert!(assets.load::<Bytes>("new/a.bin").is_err() && assets.load::<Bytes>("b.bin").is_err());
    std::fs::create_dir(folder.path().join("New")).unwrap();
    std::fs::write(folder.path().join("New/A.bin"), "here").unwrap();
    assert_eq!(assets.retry_all(), 2);
    assert_eq!(&assets.load::<Bytes>("new/a.bin").unwrap().read()[..], b"here");
}

#[test]
fn a_file_deleted_from_a_mod_falls_back_to_the_game() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), "mod").unwrap();
    let assets =
        Assets::builder().mount(memory(&[("a", "game")])).source(folder.path()).build().unwrap();
    assert_eq!(&assets.load::<Bytes>("a").unwrap().read()[..], b"mod");
    std::fs::remove_file(folder.path().join("a")).unwrap();
    assets.clean_up();
    assert_eq!(&assets.load::<Bytes>("a").unwrap().read()[..], b"game");
}
