//! The command `discover`: an import file or a whole program, of an account or a Terraform state.

use std::path::PathBuf;

use clap::Args;
use flotilla::operation::{Error, Result};
use flotilla::resource::Provider;
use flotilla::resource::discover::program::{self, Destination, Program};
use flotilla::resource::discover::{Discovery, Search, discover, read_known};
use flotilla::terraform::{self, Takeover};

use super::{Filters, expect_complete, print};

#[derive(Args)]
pub struct Discover {
    /// qovery, outscale, azure, gke, upgrade or kubernetes
    #[arg(required_unless_present = "terraform_state")]
    module: Option<String>,
    #[command(flatten)]
    filters: Filters,
    /// Writes a Pulumi YAML project into this new or empty folder, in place of an import file
    #[arg(long, value_name = "DIR")]
    program: Option<PathBuf>,
    /// Takes the objects from this Terraform or OpenTofu state, where - is standard input
    #[arg(long, value_name = "FILE", requires = "program", conflicts_with_all = ["module", "only", "skipped"])]
    terraform_state: Option<PathBuf>,
    /// Makes and selects this stack of the project, and saves the secrets in its configuration
    #[arg(long, short, value_name = "NAME", requires = "program")]
    stack: Option<String>,
}

impl Discover {
    pub async fn run(self, provider: &Provider, tell: fn(&str)) -> Result<()> {
        let destination = self.program.map(|it| Destination::new(it, self.stack)).transpose()?;
        let Some((state, destination)) = self.terraform_state.zip(destination.as_ref()) else {
            let search: Search = self.filters.within(self.module.unwrap_or_default());
            let discovery = discover(provider, &search, tell).await?;
            return match &destination {
                Some(destination) => write(provider, &discovery, destination).await,
                None => report(&discovery),
            };
        };
        let mut takeover = Takeover::of(terraform::read(&state)?);
        let is_ours = |token: &str| provider.package().has_resource(token);
        let (known, unknown): (Vec<_>, _) =
            takeover.objects.drain(..).partition(|it| is_ours(&it.token));
        let unknown = unknown.iter().map(|it| &takeover.addresses[&it.logical_name]);
        for address in takeover.others.iter().chain(unknown) {
            tell(&format!("leaving {address} to Terraform, as Flotilla cannot take it over"));
        }
        let (discovery, gone) = read_known(provider, known, tell).await;
        for name in gone {
            tell(&format!("leaving out {}: it no longer exists", takeover.addresses[&name]));
        }
        write(provider, &discovery, destination).await?;
        print(takeover.release_instructions(discovery.objects.iter().map(|it| &it.logical_name)))
    }
}

async fn write(
    provider: &Provider,
    discovery: &Discovery,
    destination: &Destination,
) -> Result<()> {
    // If a resource were missing from the program, others would refer to it by a literal ID.
    expect_complete(&discovery.errors).map_err(|error| error.during("nothing was written"))?;
    if discovery.objects.is_empty() {
        return Err(Error::new("nothing was found that Flotilla can take over"));
    }
    let written = Program::new(provider.package(), &discovery.objects, destination.has_stack())?;
    program::write(&written, destination).await?;
    eprintln!("\nWrote a program of {} resources.", discovery.objects.len());
    let keys: Vec<_> = written.secret_keys().filter(|_| !destination.has_stack()).collect();
    if !keys.is_empty() {
        eprintln!(
            "It needs these secrets. Set each to its present value, or run this again with --stack:"
        );
        keys.iter().for_each(|key| eprintln!("  pulumi config set --secret {key}"));
    }
    list_missing(written.missing.iter().map(|(name, paths)| (name, paths)));
    Ok(())
}

fn report(discovery: &Discovery) -> Result<()> {
    print(format_args!("{:#}", discovery.import_file()))?;
    eprintln!("\nFound {} resources.", discovery.objects.len());
    let sharing = Vec::from_iter(discovery.types_sharing_ids()).join(",");
    if !sharing.is_empty() {
        eprintln!(
            "Some have their parents' IDs, which Pulumi then writes out in place of references.\n\
             To keep the dependencies, import with --skip {sharing} and then with --type {sharing}."
        );
    }
    list_missing(discovery.objects.iter().map(|it| (&it.logical_name, &it.write_only)));
    expect_complete(&discovery.errors)
        .map_err(|error| error.with_hint("To do without a type, pass --skip TYPE."))
}

fn list_missing<'a>(paths_by_name: impl Iterator<Item = (&'a String, &'a Vec<String>)>) {
    let incomplete = paths_by_name.filter(|(_, paths)| !paths.is_empty());
    for (position, (name, paths)) in incomplete.enumerate() {
        if position == 0 {
            eprintln!("The API never returns these values. Add those that you use to the program:");
        }
        eprintln!("  {name}: {}", paths.join(", "));
    }
}
