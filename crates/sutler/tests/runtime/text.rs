//! The `Text` and `Xml` kinds.

use sutler::vfs::Memory;
use sutler::{Asset, Assets, ErrorKind, Kind, Text, Xml};

fn load<T: Kind>(content: impl AsRef<[u8]>) -> sutler::Result<Asset<T>> {
    let files = Memory::new("game");
    files.insert("file", content.as_ref()).unwrap();
    Assets::builder().threads(0).mount(files).build().unwrap().load("file")
}

/// `text` as editors save it.
fn savings(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    for saved in savings("caf\u{e9}\n\u{1f427}\n") {
        assert_eq!(load::<Text>(saved).unwrap().read().as_str(), "caf\u{e9}\n\u{1f427}\n");
    }
    assert_eq!(load::<Text>(b"caf\xe9!").unwrap().read().as_str(), "caf\u{fffd}!");
    assert_eq!(
        load::<Text>(b"\xff\xfea\0\0\xd8b\0c").unwrap().read().as_str(),
        "a\u{fffd}b\u{fffd}"
    );
    assert_eq!(load::<Text>("").unwrap().read().as_str(), "");
    assert_eq!(load::<Text>(b"h\0i\0").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn xml_is_the_same_however_it_was_saved() {
    let text = "\n<?xml version='1.0' encoding='utf-16'?>\n<!DOCTYPE a SYSTEM 'a.dtd'>\n<a xmlns:n='x'>\n <n:b k='caf\u{e9}'> 1 &lt;<!-- no --> <![CDATA[<2]]>\n</n:b></a>";
    for saved in savings(text) {
        let xml = load::<Xml>(saved).unwrap().snapshot();
        let b = xml.root().child("b").unwrap();
        assert_eq!((b.attribute("k"), b.text(), b.line()), (Some("caf\u{e9}"), "1 < <2", 5));
    }
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares() {
    let xml =
        load::<Xml>(b"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a>caf\xe9</a>").unwrap();
    assert_eq!(xml.read().root().text(), "caf\u{e9}");
}

#[test]
fn entities_are_never_expanded_and_only_their_use_is_refused() {
    let doubling: String =
        (1..60).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect();
    let with = |body: &str| load::<Xml>(format!("<!DOCTYPE a [<!ENTITY e0 '>'>{doubling}]>{body}"));
    assert_eq!(with("<a>&#x41; <!-- <!ENTITY --></a>").unwrap().read().root().text(), "A");
    for body in ["<a>&e59;</a>", "<a b='&e59;'/>"] {
        assert_eq!(with(body).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn bad_xml_is_a_quick_clear_error() {
    let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
    assert!(load::<Xml>(nested(256)).is_ok());
    for (text, kind, cause) in [
        ("<a>\n<b></a>".to_owned(), ErrorKind::Invalid, "at 2:4"),
        ("<a>\n<b></a>".to_owned(), ErrorKind::Invalid, "`</b>`"),
        ("<a>\n<b/>\n<c/>".to_owned(), ErrorKind::Invalid, "line 3: malformed XML"),
        ("<a>\n<b x='".to_owned(), ErrorKind::Invalid, "line 2: malformed XML"),
        (String::new(), ErrorKind::Invalid, "root node"),
        ("<a/>\n<b/>".to_owned(), ErrorKind::Invalid, "line 2: malformed XML"),
        ("<a/>\nb".to_owned(), ErrorKind::Invalid, "line 2: malformed XML"),
        ("<a/></a>".to_owned(), ErrorKind::Invalid, "malformed XML"),
        ("<a b='1' b='2'/>".to_owned(), ErrorKind::Invalid, "malformed XML"),
        ("<a>1 < 2 > 0</a>".to_owned(), ErrorKind::Invalid, "malformed XML"),
        ("<a>this & that</a>".to_owned(), ErrorKind::Invalid, "malformed XML"),
        ("<a>&nbsp;</a>".to_owned(), ErrorKind::Invalid, "&nbsp; is not an entity"),
        (nested(257), ErrorKind::TooLarge, "more than 256 deep"),
        (nested(100_000), ErrorKind::TooLarge, "more than 256 deep"),
        ("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>".to_owned(), ErrorKind::Unsupported, "entities"),
    ] {
        let error = load::<Xml>(text).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(cause), "{error}");
    }
}
