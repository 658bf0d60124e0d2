//! Finds the proxy that the environment names.
//!
//! ureq's own choice is the first that is set, whatever the scheme, and `ALL_PROXY` comes first.
//! That is often a SOCKS proxy, which it then passes by or cannot connect through.

use ureq::{Proxy, ProxyProtocol};

pub(super) fn for_scheme(scheme: &str, variable: impl Fn(&str) -> Option<String>) -> Option<Proxy> {
    let values = |prefix: &str| {
        let name = format!("{prefix}_proxy");
        [variable(&name), variable(&name.to_ascii_uppercase())].into_iter().flatten()
    };
    let named = (values(scheme).chain(values("all")))
        .filter_map(|address| Proxy::new(address.trim()).ok())
        .find(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))?;

    // Only the builder takes exceptions.
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    proxy = named.username().into_iter().fold(proxy, |proxy, name| proxy.username(name));
    proxy = named.password().into_iter().fold(proxy, |proxy, word| proxy.password(word));
    let exceptions = values("no").next().unwrap_or_default();
    exceptions.split(',').fold(proxy, |proxy, host| proxy.no_proxy(host.trim())).build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(scheme: &str, variables: &[(&str, &str)]) -> Option<Proxy> {
        for_scheme(scheme, |name| Some(variables.iter().find(|(own, _)| *own == name)?.1.into()))
    }

    #[test]
    fn the_schemes_own_proxy_comes_first_and_a_socks_one_is_passed_over() {
        let port = |scheme, variables: &[_]| proxy(scheme, variables).map(|proxy| proxy.port());
        let socks = [("ALL_PROXY", "socks5h://127.0.0.1:1"), ("HTTPS_PROXY", "127.0.0.1:2")];
        assert_eq!((port("https", &socks), port("http", &socks)), (Some(2), None));
        let web = [("all_proxy", "http://127.0.0.1:1"), ("http_proxy", "http://127.0.0.1:2")];
        assert_eq!((port("https", &web), port("http", &web)), (Some(1), Some(2)));
    }

    #[test]
    fn a_proxy_keeps_its_password_and_its_exceptions() {
        let variables =
            [("https_proxy", "http://ada:a%40b@[::1]:2"), ("NO_PROXY", "a.test, .b.test")];
        let proxy = proxy("https", &variables).unwrap();
        assert_eq!(
            (proxy.host(), proxy.username(), proxy.password()),
            ("[::1]", Some("ada"), Some("a@b"))
        );
        let is_exempt = |host| proxy.is_no_proxy(&format!("https://{host}").parse().unwrap());
        assert_eq!(["a.test", "cdn.b.test", "c.test"].map(is_exempt), [true, true, false]);
    }
}
