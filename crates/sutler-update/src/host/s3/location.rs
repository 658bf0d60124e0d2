//! Works out where a bucket is, from its address and the environment.

use rusty_s3::UrlStyle;

use crate::{Error, Result};

/// Alibaba's, Huawei's and Tencent's stores refuse a bucket's name in the path.
const VIRTUAL_HOSTS_ONLY: [&str; 3] = [".aliyuncs.com", ".myhuaweicloud.com", ".myqcloud.com"];

/// With the prefix of its keys, which is empty or has a final `/`.
pub(super) fn find(
    address: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<(rusty_s3::Bucket, String)> {
    let mut names = address.split(['/', '\\']).filter(|name| !name.is_empty());
    let name = names.next().unwrap_or_default().to_owned();
    let is_plain = |text: &str| {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    if !is_plain(&name) || !name.starts_with(char::is_alphanumeric) {
        return Err(Error::invalid(format!("{name:?} cannot be the name of a bucket")));
    }
    if names.clone().any(|name| matches!(name, "." | "..")) {
        return Err(Error::invalid("a bucket's address cannot have . or .. in it"));
    }
    let prefix = names.flat_map(|name| [name, "/"]).collect();

    let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
    let region = region.unwrap_or_else(|| "us-east-1".into());
    if !is_plain(&region) {
        return Err(Error::invalid(format!("{region:?} cannot be a region; mend AWS_REGION")));
    }
    let endpoint = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"));
    let style = style(variable("AWS_S3_ADDRESSING_STYLE"), endpoint.as_deref(), &name)?;
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let endpoint = endpoint.unwrap_or_else(|| format!("https://s3.{region}.{domain}"));
    let url = format!("{}/", endpoint.trim_end_matches('/')).parse().ok();
    let bucket = url.and_then(|url| rusty_s3::Bucket::new(url, style, name, region).ok());
    let cause = match style {
        UrlStyle::Path => "AWS_ENDPOINT_URL is not an http:// or https:// address",
        UrlStyle::VirtualHost => {
            "the bucket's name and AWS_ENDPOINT_URL make no host name; check AWS_S3_ADDRESSING_STYLE"
        }
    };
    Ok((bucket.ok_or_else(|| Error::invalid(cause))?, prefix))
}

/// Whether the bucket's name goes in the host's name or in the path.
fn style(chosen: Option<String>, endpoint: Option<&str>, name: &str) -> Result<UrlStyle> {
    let is_virtual = match (chosen.map(|style| style.to_ascii_lowercase()).as_deref(), endpoint) {
        (Some("virtual"), _) => true,
        (Some("path"), _) => false,
        (None | Some("auto"), Some(endpoint)) => {
            let endpoint = endpoint.trim_end_matches('/').to_ascii_lowercase();
            VIRTUAL_HOSTS_ONLY.iter().any(|domain| endpoint.ends_with(domain))
        }
        // Amazon's certificate does not cover a bucket's own host name if that has more dots,
        // and an old bucket's name may not be fit for one.
        (None | Some("auto"), None) => {
            !name.contains(|letter| matches!(letter, '.' | '_' | 'A'..='Z'))
        }
        (Some(other), _) => {
            let cause = format!("AWS_S3_ADDRESSING_STYLE is {other:?}, and not path or virtual");
            return Err(Error::invalid(cause));
        }
    };
    Ok(if is_virtual { UrlStyle::VirtualHost } else { UrlStyle::Path })
}
