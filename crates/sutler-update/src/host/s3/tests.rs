use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;
use crate::ErrorKind;

fn url(address: &str, variables: &[(&str, &str)]) -> Result<String> {
    let variable = |name: &str| Some(variables.iter().find(|(own, _)| *own == name)?.1.to_owned());
    Bucket::new(address, variable).map(|s3| s3.bucket.object_url(&s3.prefix).to_string())
}

#[test]
fn the_environment_says_where_a_bucket_is() {
    assert_eq!(url("games//a b/", &[]).unwrap(), "https://games.s3.us-east-1.amazonaws.com/a%20b/");
    let region = [("AWS_REGION", ""), ("AWS_DEFAULT_REGION", " eu-west-2\r")];
    assert_eq!(
        url("cdn.example", &region).unwrap(),
        "https://s3.eu-west-2.amazonaws.com/cdn.example/"
    );
    assert_eq!(url("Old_Games", &[]).unwrap(), "https://s3.us-east-1.amazonaws.com/Old_Games/");
    let own = [
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:1"),
        ("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:2/s3"),
    ];
    assert_eq!(url(r"games\a", &own).unwrap(), "http://127.0.0.1:2/s3/games/a/");
}

#[test]
fn the_name_goes_in_the_host_where_the_store_or_the_environment_asks_for_that() {
    let at = |endpoint, style| {
        url("games", &[("AWS_ENDPOINT_URL", endpoint), ("AWS_S3_ADDRESSING_STYLE", style)])
    };
    let alibaba = "https://oss-cn-shanghai.aliyuncs.com/";
    assert_eq!(at(alibaba, "").unwrap(), "https://games.oss-cn-shanghai.aliyuncs.com/");
    assert_eq!(at(alibaba, "path").unwrap(), "https://oss-cn-shanghai.aliyuncs.com/games/");
    assert_eq!(at("https://store.test", "auto").unwrap(), "https://store.test/games/");
    assert_eq!(at("https://store.test", " Virtual").unwrap(), "https://games.store.test/");
    for (endpoint, style) in [("https://store.test", "dns"), ("http://127.0.0.1:1", "virtual")] {
        assert!(at(endpoint, style).unwrap_err().message().contains("AWS_S3_ADDRESSING_STYLE"));
    }
}

#[test]
fn a_list_that_is_cut_short_or_is_none_is_not_taken_for_a_whole_one() {
    let cut = "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>";
    for reply in [cut, "<html/>", "<ListBucketResult>", ""] {
        assert!(xml::Page::parse(reply).is_err(), "{reply}");
    }
}

#[test]
fn a_name_cannot_lead_to_another_host_or_bucket() {
    for address in ["a@b/c", "a#/c", "/", "a/../b", "../b"] {
        assert_eq!(url(address, &[]).unwrap_err().kind(), ErrorKind::Invalid, "{address}");
    }
    assert!(url("a", &[("AWS_REGION", "x/")]).is_err());
    assert!(url("a", &[("AWS_ENDPOINT_URL", "localhost:9000")]).is_err());
}

/// A write to a store that, as S3 does, refuses it on its head alone and hangs up.
fn refused(status: &str, code: &str, bytes: &[u8], condition: Condition<'_>) -> Try<bool> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let body = format!("<Error><Code>{code}</Code></Error>");
    let reply = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(reply.as_bytes()).unwrap();
    });
    let variable = |name: &str| (name == "AWS_ENDPOINT_URL").then(|| endpoint.clone());
    Bucket::new("games", variable).unwrap().put("key", bytes, condition)
}

#[test]
fn a_conditional_write_has_lost_only_when_the_store_says_that_the_key_changed() {
    let old = Version { bytes: Vec::new(), tag: Some("\"1\"".into()), generation: None };
    let (first, next) = (
        Condition::Replacing(None, Dialect::Standard),
        Condition::Replacing(Some(&old), Dialect::Standard),
    );
    // The outcome, or whether it is tried again.
    let outcome = |status, code, condition| {
        refused(status, code, b"", condition).map_err(|fault| fault.retry_after.is_some())
    };
    assert_eq!(outcome("412 X", "PreconditionFailed", first), Ok(false));
    assert_eq!(outcome("404 X", "NoSuchKey", next), Ok(false));
    assert_eq!(outcome("404 X", "NoSuchBucket", first), Err(false));
    assert_eq!(outcome("409 X", "ConditionalRequestConflict", first), Err(true));
    assert_eq!(outcome("409 X", "OperationAborted", Condition::Always), Err(true));
}

#[test]
fn the_refusal_of_a_large_write_keeps_its_reason() {
    let status = "307 X\r\nx-amz-bucket-region: eu-west-2";
    let outcome = refused(status, "TemporaryRedirect", &vec![0; 16 << 20], Condition::Immutable);
    let error = outcome.unwrap_err().error.to_string();
    assert!(error.contains("(TemporaryRedirect); set AWS_REGION to eu-west-2"), "{error}");
}
