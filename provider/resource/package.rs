//! Everything that the plugin serves, by token.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use futures::future::BoxFuture;

use super::erased::{self, Callable, Typed};
use super::lifecycle::ResourceType;
use super::lower::{LazyShape, shape_of};
use super::walk::check::did_you_mean;
use super::{Context, Function, Identity, Platform, Resource};
use crate::operation::{Error, Result};

pub const NAME: &str = "flotilla";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Registering costs next to nothing: a shape is worked out when a call first needs it.
#[derive(Default)]
pub struct Package {
    pub(super) settings: BTreeMap<&'static str, LazyShape>,
    platforms: Vec<PlatformType>,
    pub(super) resources: BTreeMap<String, ResourceType>,
    pub(super) functions: BTreeMap<String, FunctionType>,
}

/// One registered [`Platform`].
pub(super) struct PlatformType {
    pub key: &'static str,
    pub settings: LazyShape,
    pub identity: for<'a> fn(&'a Context) -> BoxFuture<'a, Result<Identity>>,
    pub server_owned: &'static [&'static str],
    pub reshaped: &'static [&'static str],
    /// The modules of the resources that were registered after this platform.
    modules: BTreeSet<&'static str>,
}

pub(super) enum FunctionType {
    Declared {
        module: &'static str,
        arguments: LazyShape,
        output: LazyShape,
        call: Callable,
    },
    /// The `get…` function of the resource with this token.
    Lookup(String),
}

impl Package {
    pub fn platform<P: Platform>(&mut self) -> &mut Self {
        self.settings.insert(P::KEY, shape_of::<P::Settings>);
        self.platforms.push(PlatformType {
            key: P::KEY,
            settings: shape_of::<P::Settings>,
            identity: |cx| Box::pin(async { cx.platform::<P>()?.identity(cx).await }),
            server_owned: P::SERVER_OWNED,
            reshaped: P::RESHAPED,
            modules: BTreeSet::new(),
        });
        self
    }

    pub fn resource<R: Resource>(&mut self) -> &mut Self {
        let shapes: [LazyShape; 3] = [shape_of::<R>, shape_of::<R::Outputs>, shape_of::<R::Query>];
        self.add(ResourceType::new(R::describe(), shapes, Box::new(Typed::<R>(PhantomData))))
    }

    pub fn function<F: Function>(&mut self) -> &mut Self {
        let function = FunctionType::Declared {
            module: F::MODULE,
            arguments: shape_of::<F>,
            output: shape_of::<F::Output>,
            call: erased::call::<F>,
        };
        self.functions.insert(token(F::MODULE, F::NAME), function);
        self
    }

    fn add(&mut self, resource: ResourceType) -> &mut Self {
        let (module, name) = (resource.description.module, resource.description.name);
        if let Some(platform) = self.platforms.last_mut() {
            platform.modules.insert(module);
        }
        if resource.description.lookup.is_some() {
            let lookup = FunctionType::Lookup(token(module, name));
            self.functions.insert(token(module, &format!("get{name}")), lookup);
        }
        self.resources.insert(token(module, name), resource);
        self
    }

    pub(super) fn platform_of(&self, module: &str) -> Option<&PlatformType> {
        self.platforms.iter().find(|platform| platform.modules.contains(module))
    }

    pub fn has_resource(&self, token: &str) -> bool {
        self.resources.contains_key(token)
    }

    pub(super) fn find_resource(&self, token: &str) -> Result<&ResourceType> {
        find(&self.resources, token, "resource type")
    }

    pub(super) fn find_function(&self, token: &str) -> Result<&FunctionType> {
        find(&self.functions, token, "function")
    }
}

pub(super) fn token(module: &str, name: &str) -> String {
    format!("{NAME}:{module}:{name}")
}

fn find<'a, T>(known: &'a BTreeMap<String, T>, token: &str, what: &str) -> Result<&'a T> {
    known.get(token).ok_or_else(|| {
        let guess = did_you_mean(token, known.keys().map(String::as_str));
        Error::new(format!("{NAME} {VERSION} has no {what} `{token}`{guess}"))
    })
}
