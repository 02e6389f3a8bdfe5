//! Finds, in a Terraform or OpenTofu state, the objects that Flotilla can take over.

mod state;
mod types;

use std::collections::{HashMap, HashSet};

use self::state::Instance;
pub use self::state::read;
use crate::resource::discover::program::unique;
use crate::resource::discover::{Earlier, Known};

/// What a state holds.
#[derive(Default)]
pub struct Takeover {
    pub objects: Vec<Known>,
    /// The Terraform address of each object, by its logical name.
    pub addresses: HashMap<String, String>,
    /// The addresses of the managed resources that Flotilla has no type for.
    pub others: Vec<String>,
}

impl Takeover {
    pub fn of(instances: Vec<Instance>) -> Self {
        let mut takeover = Self::default();
        let mut ours = Vec::new();
        for instance in instances {
            match types::identify(&instance.r#type, &instance.attributes)
                .filter(|_| !instance.is_deposed)
            {
                Some((token, id)) => ours.push((instance, token, id)),
                None => takeover.others.push(instance.address()),
            }
        }
        let mut uses = HashMap::<_, usize>::new();
        ours.iter().for_each(|(it, ..)| *uses.entry(it.label().to_lowercase()).or_default() += 1);
        let mut taken = HashSet::new();
        // Terraform's names are unique only within a type.
        let names =
            ours.iter().map(|(instance, ..)| match uses[&instance.label().to_lowercase()] {
                1 => unique(&mut taken, &instance.label()),
                _ => unique(
                    &mut taken,
                    &format!("{}_{}", instance.label(), types::noun(&instance.r#type)),
                ),
            });
        let names: Vec<_> = names.collect();
        let mut by_block = HashMap::<_, Vec<_>>::new();
        for ((instance, ..), name) in ours.iter().zip(&names) {
            by_block.entry(instance.block()).or_default().push(name.clone());
        }
        for ((instance, token, import_id), logical_name) in ours.into_iter().zip(names) {
            takeover.addresses.insert(logical_name.clone(), instance.address());
            let Instance { attributes, sensitive, dependencies, .. } = instance;
            let dependencies = dependencies.iter().filter_map(|block| by_block.get(block));
            let dependencies = dependencies.flatten().cloned().collect();
            let earlier = Earlier { attributes, sensitive, dependencies };
            takeover.objects.push(Known { token, import_id, logical_name, earlier });
        }
        takeover
    }

    /// What to run and to know, so that Terraform lets go of the resources with these names.
    pub fn release_instructions<'a>(&self, names: impl Iterator<Item = &'a String>) -> String {
        let addresses: Vec<_> = names.filter_map(|name| self.addresses.get(name)).collect();
        let commands = addresses
            .iter()
            .map(|it| format!("terraform state rm '{}'\n", it.replace('\'', r"'\''")));
        let mut said = format!(
            "# Once `pulumi up` has succeeded, make Terraform let go, and then delete these resources \
             from its configuration.\n{}",
            commands.collect::<String>()
        );
        if addresses
            .iter()
            .any(|it| it.starts_with("qovery_deployment.") || it.contains(".qovery_deployment."))
        {
            said += "# Warning: destroying a qovery_deployment deletes its environment. So does applying \
                     a configuration that has lost one which is still in the state. Run the commands above first.\n";
        }
        said.trim_end().to_owned()
    }
}
