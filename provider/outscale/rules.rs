//! OKS's rules for addresses and versions, so that a preview finds what an `up` would be refused.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

const RESERVED: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(172, 31, 0, 0), 16);

pub fn overlap(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

fn network(text: &str) -> Result<Ipv4Net, String> {
    let network = text.parse::<Ipv4Net>().ok().filter(|network| network.trunc() == *network);
    network.ok_or_else(|| "must be an IPv4 network such as 10.50.0.0/16, with no host bits".into())
}

fn is_private(network: Ipv4Net) -> bool {
    network.network().is_private() && network.broadcast().is_private()
}

pub fn is_project_range(text: &str) -> Result<(), String> {
    match network(text)?.prefix_len() {
        16..=23 => Ok(()),
        _ => Err("must have a prefix from /16 to /23".into()),
    }
}

pub fn is_cluster_range(text: &str) -> Result<(), String> {
    match network(text)? {
        range if !is_private(range) => Err("must be a private (RFC 1918) network".into()),
        range if overlap(range, RESERVED) => Err(format!("must stay clear of {RESERVED}")),
        _ => Ok(()),
    }
}

pub fn is_address(text: &str) -> Result<(), String> {
    text.parse::<Ipv4Addr>().map(drop).map_err(|_| "must be an IPv4 address".into())
}

pub fn is_public_source(text: &str) -> Result<(), String> {
    let source = text.parse::<Ipv4Addr>().map(Ipv4Net::from).or_else(|_| network(text));
    match source.map_err(|_| "must be an IPv4 address, or a network with no host bits")? {
        source if is_private(source) || source.network().is_loopback() => {
            Err("must be public: use the address that the internet sees you come from".into())
        }
        _ => Ok(()),
    }
}

pub fn without_host_prefix(source: &str) -> String {
    source.strip_suffix("/32").unwrap_or(source).to_owned()
}

/// `2a` for `eu-west-2a`, as OKS spells it in a cluster.
pub fn short_subregion(name: &str) -> String {
    name.rsplit('-').next().unwrap_or(name).to_owned()
}

/// The major and minor number.
pub fn version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

pub fn is_version(text: &str) -> Result<(), String> {
    version(text).map(drop).ok_or_else(|| "must be a minor version such as \"1.32\"".into())
}
