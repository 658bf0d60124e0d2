//! A host that fails leaves the old release or the new one, and never holds a player up for long.

use std::fs;
use std::time::Duration;

use sutler_update::{Channel, ErrorKind, Updater};

use crate::server::Act;
use crate::studio::*;

const FAULTS: [Act; 5] =
    [Act::Status(503), Act::Status(404), Act::WebPage, Act::Drop(40), Act::Hangup];

/// With the old one installed and the new one published.
fn two_releases() -> (Studio, Files, Files) {
    let (studio, old) = (Studio::new(), game(20, 100_000));
    let new = with(&with(&old, "world.bin", |bytes| bytes.extend(noise(1, 500))), "new", |bytes| {
        *bytes = noise(99, 600_000)
    });
    studio.publish(&old);
    studio.update_to(&old);
    studio.publish(&new);
    (studio, old, new)
}

#[test]
fn a_fault_at_any_request_leaves_the_old_release_and_one_that_passes_is_outlasted() {
    let (studio, old, new) = two_releases();
    let start = on_disk(&studio.path("install"));
    let reset = || {
        for file in on_disk(&studio.path("install")).keys() {
            fs::remove_file(file).unwrap();
        }
        for (file, bytes) in &start {
            fs::write(file, bytes).unwrap();
        }
    };
    let hasty = Updater::new(studio.path("install"), studio.channel().retries(0));
    for (fault, at) in FAULTS.into_iter().flat_map(|fault| (0..5).map(move |at| (fault, at))) {
        reset();
        studio.server.act(move |_, number| if number >= at { fault } else { Act::Serve });
        let error = run(&hasty).expect_err("the update takes five requests");
        assert!(error.to_string().contains(&studio.server.url), "{error}");
        studio.assert_installed(&old);
        // That a channel is not there is an answer, and no fault.
        if (fault, at) != (Act::Status(404), 0) {
            reset();
            studio.server.act(move |_, number| if number == at { fault } else { Act::Serve });
            studio.update_to(&new);
        }
    }
}

#[test]
fn a_download_goes_on_from_where_each_connection_dropped() {
    let (studio, files) = (Studio::new(), game(0, 3_000_000));
    studio.publish(&files);
    studio.server.always(Act::Drop(600_000));
    assert!(studio.update_to(&files).1 < 4_000_000);
}

#[test]
fn a_reply_that_never_ends_or_never_comes_is_given_up() {
    let (studio, old, _) = two_releases();
    let updater = Updater::new(
        studio.path("install"),
        studio.channel().timeout(Duration::from_millis(300)).retries(1000),
    );
    let before = on_disk(&studio.path("install"));
    for (act, words) in [
        (Act::Drip, "too slowly"),
        (Act::Silence, "did not answer in time"),
        (Act::EndlessRedirect, "did not answer in time"),
        (Act::EndlessTrailers, "timeout"),
    ] {
        studio.server.always(act);
        assert_fails(run(&updater), ErrorKind::Network, words);
    }
    studio.server.always(Act::Endless);
    assert_fails(run(&studio.updater()), ErrorKind::TooLarge, "goes on past");
    for at in 1..5 {
        studio.server.act(move |_, number| if number >= at { Act::Endless } else { Act::Serve });
        assert_fails(run(&studio.updater()), ErrorKind::Untrusted, "fails its hash");
    }
    assert!(on_disk(&studio.path("install")) == before);
    studio.assert_installed(&old);
}

#[test]
fn redirects_are_followed_but_not_for_ever_and_a_refusal_is_not_repeated() {
    let (studio, _, new) = two_releases();
    studio.server.always(Act::Redirect);
    assert_fails(run(&studio.updater()), ErrorKind::Network, "too many redirects");
    studio.server.always(Act::Status(403));
    assert_fails(run(&studio.updater()), ErrorKind::NotFound, "403 Forbidden");
    assert_eq!(studio.server.take_counts().0, 1);
    studio
        .server
        .act(|path, _| if path.starts_with("/moved") { Act::Serve } else { Act::Redirect });
    studio.update_to(&new);
}

#[test]
fn a_query_goes_with_each_request_and_no_message_shows_a_secret() {
    let studio = Studio::new();
    studio.server.act(|path, _| {
        Act::Status(if path == "/a%20%C3%A9/channels/stable?token=hush" { 403 } else { 400 })
    });
    let address = format!(
        " {}/a é/?token=hush\r\n",
        studio.server.url.replace("http://", "HTTP://ada:hush@")
    );
    let channel = Channel::new(&address, studio.key.public_key()).unwrap();
    let error = assert_fails(
        run(&Updater::new(studio.path("install"), channel.clone())),
        ErrorKind::NotFound,
        "403",
    );
    assert!(!format!("{error:?} {channel:?}").contains("hush"));
    assert_fails(
        Channel::unchecked("ftp://ada:hush@127.0.0.1/"),
        ErrorKind::Invalid,
        "\"ftp://127.0.0.1/\"",
    );
}

#[test]
fn an_error_page_keeps_what_has_come_and_a_newer_release_clears_that_away() {
    let studio = Studio::new();
    let release = |seed| Files::from([("level".into(), noise(seed, 5_000_000))]);
    for seed in 0..3 {
        studio.publish_with(studio.publisher().deltas(0), &release(seed));
        studio.server.act(|_, number| match number {
            ..4 => Act::Serve,
            4 | 5 => Act::Drop(700_000),
            _ => Act::WebPage,
        });
        assert_fails(run(&studio.updater()), ErrorKind::Network, "web page");
        assert!((200_000..1_500_000).contains(&size_on_disk(&studio.path("install"))));
    }
    studio.server.always(Act::Serve);
    assert!(studio.update_to(&release(2)).1 < 4_950_000);
}

#[test]
fn a_host_that_asks_for_a_long_pause_in_seconds_or_by_a_date_is_left_alone() {
    let studio = Studio::new();
    for (headers, requests) in [
        ("Retry-After: 3600\r\n", 1),
        (
            "Date: Sat, 01 Jan 2000 10:00:00 GMT\r\nRetry-After: Sat, 01 Jan 2000 11:00:00 GMT\r\n",
            1,
        ),
        ("Retry-After: Sat, 01 Jan 2000 11:00:00 GMT\r\n", 2),
    ] {
        studio.server.always(Act::Busy(headers));
        assert_fails(run(&studio.updater()), ErrorKind::Network, "503");
        assert_eq!(studio.server.take_counts().0, requests, "{headers}");
    }
}

#[test]
fn a_wrong_range_is_the_hosts_fault_and_no_sign_of_tampering() {
    let (studio, ..) = two_releases();
    studio.server.always(Act::LateRange);
    assert_fails(run(&studio.updater()), ErrorKind::Network, "another range");
}

#[test]
fn a_cache_that_holds_a_miss_or_a_bad_copy_is_asked_to_check_it() {
    for is_miss in [true, false] {
        let (studio, _, new) = two_releases();
        studio.server.always(Act::Stale { is_miss });
        studio.update_to(&new);
    }
}

#[test]
fn one_error_page_does_not_make_a_host_one_without_ranges() {
    let (studio, old) = (Studio::new(), game(20, 3_000_000));
    studio.publish(&old);
    studio.update_to(&old);
    // Release 3 needs only the end of what release 2 added.
    let two = with(&old, "new", |bytes| *bytes = noise(99, 2_000_000));
    let three = with(&old, "new", |bytes| *bytes = two["new"][1_500_000..].into());
    for files in [&two, &three] {
        studio.publish_with(studio.publisher().deltas(0), files);
    }
    let size = || studio.updater().check().wait().unwrap().download_size();
    let usual = size();
    studio.server.act(|_, number| if number == 1 { Act::WebPage } else { Act::Serve });
    assert_eq!(size(), usual);
}
