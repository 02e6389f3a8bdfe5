//! The ResourceProvider service. Each method unpacks a request and packs the answer.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use prost_types::Struct;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::engine::{Engine, flush};
use super::paging::page;
use super::pulumi::check_request::autonaming_options::Mode;
use super::pulumi::diff_response::DiffChanges;
use super::pulumi::property_diff::Kind;
use super::pulumi::resource_provider_server::{ResourceProvider, ResourceProviderServer};
use super::pulumi::*;
use super::values::{from_struct, to_struct};
use crate::operation::{Error, lock};
use crate::resource::{
    Autonaming, Call, Checked, Differences, Edit, Effect, Existing, Naming, Path, Rejection,
    Service, Value, Wanted,
};

type Answer<T> = Result<Response<T>, Status>;

/// As large as the engine's own limit.
const LARGEST_MESSAGE: usize = 400 << 20;
/// Without the old inputs, Diff would report changes that are none.
const CLI_TOO_OLD: &str =
    "Flotilla needs the Pulumi CLI 3.74.0 or later, and this one is older. Upgrade the CLI.";

pub struct Server {
    service: Arc<dyn Service>,
    engine: Engine,
    /// Ends every call for good, where `cancel` ends those of one run.
    shutdown: CancellationToken,
    cancel: Mutex<CancellationToken>,
}

/// What a call is about.
enum Subject<'a> {
    Resource { urn: &'a str, timeout: f64 },
    Token(&'a str),
}

/// The gRPC service that answers for `service`, and logs to the engine at `engine_address`.
pub fn resource_provider(
    service: Arc<dyn Service>,
    engine_address: Option<&str>,
    shutdown: CancellationToken,
) -> ResourceProviderServer<Server> {
    let engine = Engine::default();
    engine_address.inspect(|address| engine.connect(address));
    let cancel = Mutex::new(shutdown.child_token());
    ResourceProviderServer::new(Server { service, engine, shutdown, cancel })
        .max_decoding_message_size(LARGEST_MESSAGE)
        .max_encoding_message_size(LARGEST_MESSAGE)
}

impl Server {
    /// Runs `work` as a task of its own, so that a dropped connection cannot stop it between two
    /// writes and a panic in it ends nothing else.
    async fn run<T: Send + 'static>(
        &self,
        subject: Subject<'_>,
        work: impl FnOnce(Arc<dyn Service>, Call) -> BoxFuture<'static, Result<T, Status>>,
    ) -> Result<T, Status> {
        let (urn, (token, name), timeout) = match subject {
            Subject::Resource { urn, timeout } => (urn, type_and_name(urn)?, timeout),
            Subject::Token(token) => ("", (token, ""), 0.0),
        };
        let (reporter, delivery) = self.engine.reporter(urn);
        let call = Call {
            token: token.to_owned(),
            urn: urn.to_owned(),
            name: name.to_owned(),
            timeout: Duration::try_from_secs_f64(timeout).ok().filter(|limit| !limit.is_zero()),
            cancel: lock(&self.cancel).clone(),
            reporter,
        };
        let delivery = tokio::spawn(delivery);
        let outcome = tokio::spawn(work(self.service.clone(), call)).await;
        flush(delivery).await;
        outcome.unwrap_or_else(|_| Err(Error::bug().into()))
    }
}

#[tonic::async_trait]
impl ResourceProvider for Server {
    async fn handshake(
        &self,
        request: Request<ProviderHandshakeRequest>,
    ) -> Answer<ProviderHandshakeResponse> {
        self.engine.connect(&request.into_inner().engine_address);
        Ok(Response::new(ProviderHandshakeResponse {
            accept_secrets: true,
            accept_resources: true,
            accept_outputs: false,
            supports_autonaming_configuration: true,
        }))
    }

    async fn attach(&self, request: Request<PluginAttach>) -> Answer<()> {
        self.engine.connect(&request.into_inner().address);
        Ok(Response::new(()))
    }

    async fn get_plugin_info(&self, _: Request<()>) -> Answer<PluginInfo> {
        Ok(Response::new(PluginInfo { version: self.service.version().to_owned() }))
    }

    async fn get_schema(&self, _: Request<GetSchemaRequest>) -> Answer<GetSchemaResponse> {
        Ok(Response::new(GetSchemaResponse { schema: self.service.schema() }))
    }

    async fn cancel(&self, _: Request<()>) -> Answer<()> {
        lock(&self.cancel).cancel();
        Ok(Response::new(()))
    }

    async fn check_config(&self, request: Request<CheckRequest>) -> Answer<CheckResponse> {
        let config = from_struct(request.into_inner().news)?;
        Ok(Response::new(self.service.check_config(config).into()))
    }

    async fn diff_config(&self, request: Request<DiffRequest>) -> Answer<DiffResponse> {
        let DiffRequest { olds, old_inputs, news, .. } = request.into_inner();
        let old = old_inputs.filter(|inputs| !inputs.fields.is_empty()).or(olds);
        Ok(Response::new(self.service.diff_config(from_struct(old)?, from_struct(news)?).into()))
    }

    async fn configure(&self, request: Request<ConfigureRequest>) -> Answer<ConfigureResponse> {
        let ConfigureRequest { args, accept_secrets, sends_old_inputs } = request.into_inner();
        // Every CLI accepts secrets, so a caller that does not is some other client.
        if accept_secrets && !sends_old_inputs {
            return Err(Status::failed_precondition(CLI_TOO_OLD));
        }
        self.service.configure(from_struct(args)?, self.engine.address().as_deref());
        // An attached plugin serves many runs, and each ends with Cancel.
        let mut cancel = lock(&self.cancel);
        if cancel.is_cancelled() {
            *cancel = self.shutdown.child_token();
        }
        Ok(Response::new(ConfigureResponse {
            accept_secrets: true,
            supports_preview: true,
            accept_resources: true,
            accept_outputs: false,
            supports_autonaming_configuration: true,
        }))
    }

    async fn check(&self, request: Request<CheckRequest>) -> Answer<CheckResponse> {
        let CheckRequest { urn, olds, news, random_seed, autonaming } = request.into_inner();
        let (old, new) = (from_struct(olds)?, from_struct(news)?);
        let mode = autonaming.map_or(Autonaming::Random, |options| match options.mode() {
            Mode::Propose if options.proposed_name.is_empty() => Autonaming::Random,
            Mode::Propose => Autonaming::Propose(options.proposed_name),
            Mode::Enforce => Autonaming::Enforce(options.proposed_name),
            Mode::Disable => Autonaming::Disable,
        });
        let naming = Naming { seed: random_seed, mode };
        let checked = self.run(Subject::Resource { urn: &urn, timeout: 0.0 }, |service, call| {
            Box::pin(async move { Ok(service.check(call, old, new, naming)?) })
        });
        Ok(Response::new(checked.await?.into()))
    }

    async fn diff(&self, request: Request<DiffRequest>) -> Answer<DiffResponse> {
        let DiffRequest { id, urn, olds, news, ignore_changes, old_inputs } = request.into_inner();
        let (existing, wanted) = (existing(id, old_inputs, olds)?, wanted(news, &ignore_changes)?);
        let found = self.run(Subject::Resource { urn: &urn, timeout: 0.0 }, |service, call| {
            Box::pin(async move { Ok(service.diff(call, existing, wanted).await?) })
        });
        Ok(Response::new(found.await?.into()))
    }

    async fn create(&self, request: Request<CreateRequest>) -> Answer<CreateResponse> {
        let CreateRequest { urn, properties, timeout, preview } = request.into_inner();
        let inputs = from_struct(properties)?;
        let state = self.run(Subject::Resource { urn: &urn, timeout }, |service, call| {
            Box::pin(async move { Ok(service.create(call, inputs, preview).await?) })
        });
        let state = state.await?;
        Ok(Response::new(CreateResponse {
            id: state.id,
            properties: Some(to_struct(state.outputs)),
        }))
    }

    async fn read(&self, request: Request<ReadRequest>) -> Answer<ReadResponse> {
        let ReadRequest { id, urn, properties, inputs, timeout } = request.into_inner();
        let has_inputs = inputs.is_some();
        let mut existing = existing(id, inputs, properties)?;
        // Unset inputs are all that tells an import from a `.get` with no arguments.
        if !has_inputs && existing.outputs.entries().is_empty() {
            existing.inputs = Value::Null;
        }
        let state = self.run(Subject::Resource { urn: &urn, timeout }, |service, call| {
            Box::pin(async move { Ok(service.read(call, existing).await?) })
        });
        Ok(Response::new(state.await?.map_or_else(ReadResponse::default, |state| ReadResponse {
            id: state.id,
            properties: Some(to_struct(state.outputs)),
            inputs: Some(to_struct(state.inputs)),
        })))
    }

    async fn update(&self, request: Request<UpdateRequest>) -> Answer<UpdateResponse> {
        let UpdateRequest { id, urn, olds, news, timeout, ignore_changes, preview, old_inputs } =
            request.into_inner();
        let (existing, wanted) = (existing(id, old_inputs, olds)?, wanted(news, &ignore_changes)?);
        let state = self.run(Subject::Resource { urn: &urn, timeout }, |service, call| {
            Box::pin(async move { Ok(service.update(call, existing, wanted, preview).await?) })
        });
        Ok(Response::new(UpdateResponse { properties: Some(to_struct(state.await?.outputs)) }))
    }

    async fn delete(&self, request: Request<DeleteRequest>) -> Answer<()> {
        let DeleteRequest { id, urn, properties, timeout, old_inputs } = request.into_inner();
        let existing = existing(id, old_inputs.or_else(|| properties.clone()), properties)?;
        let deleted = self.run(Subject::Resource { urn: &urn, timeout }, |service, call| {
            Box::pin(async move { Ok(service.delete(call, existing).await?) })
        });
        deleted.await.map(Response::new)
    }

    async fn invoke(&self, request: Request<InvokeRequest>) -> Answer<InvokeResponse> {
        let InvokeRequest { tok, args } = request.into_inner();
        let arguments = from_struct(args)?;
        let result = self.run(Subject::Token(&tok), |service, call| {
            Box::pin(async move { Ok(service.invoke(call, arguments).await?) })
        });
        Ok(Response::new(match result.await? {
            Ok(result) => InvokeResponse { r#return: Some(to_struct(result)), failures: vec![] },
            Err(rejections) => InvokeResponse { r#return: None, failures: failures(rejections) },
        }))
    }

    type ListStream = BoxStream<'static, Result<ListResponse, Status>>;

    async fn list(&self, request: Request<ListRequest>) -> Answer<Self::ListStream> {
        let mut request = request.into_inner();
        let query = from_struct(request.query.take())?;
        let responses = if query.holds_unknown() {
            vec![list_response::Response::Computed(list_response::Computed {})]
        } else {
            let matches = self.run(Subject::Token(&request.token), |service, call| {
                Box::pin(async move { Ok(service.list(call, query).await?) })
            });
            page(matches.await?, &request)?
        };
        let responses = responses.into_iter().map(|each| Ok(ListResponse { response: Some(each) }));
        Ok(Response::new(Box::pin(stream::iter(responses))))
    }
}

/// From `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME`.
fn type_and_name(urn: &str) -> Result<(&str, &str), Status> {
    match urn.splitn(4, "::").collect::<Vec<_>>()[..] {
        [_, _, types, name] => Ok((types.rsplit('$').next().unwrap_or(types), name)),
        _ => Err(Status::invalid_argument(format!("`{urn}` is not a URN"))),
    }
}

fn existing(
    id: String,
    inputs: Option<Struct>,
    outputs: Option<Struct>,
) -> Result<Existing, Status> {
    Ok(Existing { id, inputs: from_struct(inputs)?, outputs: from_struct(outputs)? })
}

fn wanted(inputs: Option<Struct>, ignored: &[String]) -> Result<Wanted, Status> {
    let ignored = ignored.iter().map(|path| Path::parse(path)).collect();
    Ok(Wanted::new(from_struct(inputs)?, ignored))
}

fn failures(rejections: Vec<Rejection>) -> Vec<CheckFailure> {
    let failure = |Rejection { property, reason }| CheckFailure { property, reason };
    rejections.into_iter().map(failure).collect()
}

impl From<Checked> for CheckResponse {
    fn from(Checked { inputs, rejections }: Checked) -> Self {
        Self { inputs: Some(to_struct(inputs)), failures: failures(rejections) }
    }
}

impl From<Differences> for DiffResponse {
    fn from(Differences { by_path, delete_first, has_work_left, .. }: Differences) -> Self {
        let roots = |least: Effect| {
            let grave_enough = by_path.iter().filter(|(_, each)| each.effect >= least);
            let roots: BTreeSet<_> = grave_enough.map(|(path, _)| path.root().to_owned()).collect();
            roots.into_iter().collect()
        };
        let detailed = by_path.iter().map(|(path, difference)| {
            let kind = match (difference.edit, difference.effect == Effect::Replace) {
                (Edit::Add, false) => Kind::Add,
                (Edit::Add, true) => Kind::AddReplace,
                (Edit::Delete, false) => Kind::Delete,
                (Edit::Delete, true) => Kind::DeleteReplace,
                (Edit::Update, false) => Kind::Update,
                (Edit::Update, true) => Kind::UpdateReplace,
            };
            (path.to_string(), PropertyDiff { kind: kind.into(), input_diff: true })
        });
        let is_same = by_path.is_empty() && !has_work_left;
        let changes = if is_same { DiffChanges::DiffNone } else { DiffChanges::DiffSome };
        Self {
            changes: changes.into(),
            diffs: roots(Effect::StateOnly),
            replaces: roots(Effect::Replace),
            delete_before_replace: delete_first && !by_path.is_empty(),
            detailed_diff: detailed.collect(),
            has_detailed_diff: true,
        }
    }
}
