//! Turns a store's error into a fault that gives its reason and, where one is known, the remedy.

use std::io::Read;
use std::time::Duration;

use jiff::Timestamp;
use ureq::Body;
use ureq::http::Response;

use super::xml::Reason;
use crate::ErrorKind;
use crate::host::{Fault, http};

/// An error for a wrong signature quotes the whole request.
const MAX_ERROR_LEN: u64 = 64 << 10;
/// Amazon refuses a signature whose time is this many minutes from its own.
const MAX_SKEW: i64 = 15;
/// The codes of stores that refuse a bucket's name in the path.
const NEEDS_A_VIRTUAL_HOST: [&str; 3] =
    ["SecondLevelDomainForbidden", "VirtualHostDomainRequired", "PathStyleDomainForbidden"];

/// What was asked of the store.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Get,
    Put,
    ConditionalPut,
    List,
    Delete,
}

impl Action {
    fn permission(self) -> &'static str {
        match self {
            Self::Get => "s3:GetObject",
            Self::Put | Self::ConditionalPut => "s3:PutObject",
            Self::List => "s3:ListBucket",
            Self::Delete => "s3:DeleteObject",
        }
    }
}

pub(super) struct Refusal {
    response: Response<Body>,
    reason: Reason,
}

impl Refusal {
    pub(super) fn read(mut response: Response<Body>) -> Self {
        let mut body = Vec::new();
        _ = response.body_mut().as_reader().take(MAX_ERROR_LEN).read_to_end(&mut body);
        Self { response, reason: Reason::parse(&String::from_utf8_lossy(&body)) }
    }

    pub(super) fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    /// Whether it says that the key, and not its bucket, is missing.
    pub(super) fn is_a_miss(&self) -> bool {
        matches!(self.status(), 404 | 410) && self.reason.code != "NoSuchBucket"
    }

    pub(super) fn into_fault(self, action: Action, has_keys: bool) -> Fault {
        let Reason { code, message } = &self.reason;
        let status = self.status();
        let skew = http::date(&self.response, "Date")
            .map_or(0, |date| (date.as_second() - Timestamp::now().as_second()).abs() / 60);
        // A signature that has expired has the code of a missing permission.
        let is_denied = status == 403
            && matches!(&**code, "" | "AccessDenied")
            && !message.starts_with("Request ");
        let remedy = match (status, &**code) {
            (_, "NoSuchBucket") => "; check the bucket's name".into(),
            (_, code) if NEEDS_A_VIRTUAL_HOST.contains(&code) => {
                "; set AWS_S3_ADDRESSING_STYLE to virtual".into()
            }
            (401 | 403, _) if !has_keys => {
                "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into()
            }
            (301 | 307, _)
            | (_, "AuthorizationQueryParametersError" | "IllegalLocationConstraintException") => {
                let region = http::header(&self.response, "x-amz-bucket-region");
                format!("; set AWS_REGION to {}", region.unwrap_or("the bucket's"))
            }
            _ if is_denied => format!("; the keys need {}", action.permission()),
            (400 | 403, _) if skew >= MAX_SKEW => {
                format!("; set this computer's clock, which is {skew} minutes from the store's")
            }
            _ => String::new(),
        };
        let is_unknown_condition = action == Action::ConditionalPut
            && (status == 501 || matches!(&**code, "NotImplemented" | "InvalidArgument"));
        let kind = if is_unknown_condition {
            ErrorKind::Unsupported
        } else if is_denied && action == Action::Get {
            ErrorKind::NotFound
        } else {
            ErrorKind::Network
        };
        let reason = match (&**code, message.trim_end_matches('.')) {
            ("", "") => String::new(),
            (only, "") | ("", only) => format!(" ({only})"),
            (code, message) => format!(" ({code}: {message})"),
        };
        let mut fault = http::fault(&self.response, kind, &(reason + &remedy));
        // A conflict says that another write was under way, and not that it has won.
        if code == "RequestTimeout" || status == 409 {
            fault.retry_after = Some(Duration::ZERO);
        }
        fault
    }
}
