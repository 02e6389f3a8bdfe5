//! The plugin as a process, and a blocking client for its gRPC service.

use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use serde_json::{Value as Json, json};
use tonic::transport::{Channel, Endpoint};
use tonic::{Response, Status};

use crate::engine::{Engine, RUNTIME};
use crate::protocol::resource_provider_client::ResourceProviderClient;
use crate::protocol::*;
use crate::values::to_struct;
use crate::waiting::PATIENCE;
use crate::{
    Checked, Diff, Failure, Finished, Log, Resource, Running, Sandbox, eventually, midway,
    plugin_binary,
};

const LARGEST_MESSAGE: usize = 400 << 20;

/// The package's schema, from the built plugin.
pub fn schema() -> &'static Json {
    static SCHEMA: LazyLock<Json> =
        LazyLock::new(|| Finished::of(Command::new(plugin_binary()).arg("schema")).json());
    &SCHEMA
}

/// Clones share the process, which ends with the last of them.
#[derive(Clone)]
pub struct Plugin {
    client: ResourceProviderClient<Channel>,
    process: Arc<Mutex<Running>>,
    engine: Arc<Engine>,
    run: Arc<Mutex<Run>>,
}

struct Run {
    config: Json,
    /// The plugin has been told of a resource that stays in the stack.
    has_steps: bool,
}

impl Plugin {
    /// Configured by the sandbox's variables alone.
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::launch(&mut sandbox.plugin_command(), json!({}))
    }

    /// Launches `command` as the engine would, shakes hands and sends `config`.
    pub fn launch(command: &mut Command, config: Json) -> Self {
        let plugin = Self::unconfigured(command);
        let engine_address = plugin.engine.address.clone();
        let request = ProviderHandshakeRequest { engine_address };
        plugin.call(async |client| client.handshake(request).await).unwrap();
        plugin.configure(&config);
        plugin
    }

    /// Launched and dialled, with no call made.
    pub fn unconfigured(command: &mut Command) -> Self {
        let engine = Engine::start();
        let mut process = Running::spawn(command.arg(&engine.address));
        let port: u16 = process.first_line().parse().expect("the first line is the port");
        let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{port}")).unwrap();
        let endpoint = endpoint.http2_max_header_list_size(16 << 20);
        let client = ResourceProviderClient::new(RUNTIME.block_on(endpoint.connect()).unwrap());
        Self {
            client: client.max_decoding_message_size(LARGEST_MESSAGE),
            process: Arc::new(process.into()),
            engine: engine.into(),
            run: Arc::new(Run { config: json!({}), has_steps: false }.into()),
        }
    }

    /// Any call, as in `plugin.call(async |client| client.cancel(()).await)`.
    pub fn call<T>(
        &self,
        call: impl AsyncFnOnce(&mut ResourceProviderClient<Channel>) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        let mut client = self.client.clone();
        let answer = async { tokio::time::timeout(PATIENCE, call(&mut client)).await };
        let answer = RUNTIME.block_on(answer).expect("the plugin does not answer");
        answer.map(Response::into_inner).map_err(Failure::from)
    }

    /// Also starts a new run after [`Self::cancel`].
    pub fn configure(&self, config: &Json) -> ConfigureResponse {
        self.start_run(&mut self.run.lock().unwrap(), config.clone())
    }

    /// Starts a new run with the same settings, unless this one has done nothing but delete.
    pub(crate) fn start_deleting(&self) {
        let mut run = self.run.lock().unwrap();
        if run.has_steps {
            let config = run.config.clone();
            self.start_run(&mut run, config);
        }
    }

    pub(crate) fn note_step(&self) {
        self.run.lock().unwrap().has_steps = true;
    }

    fn start_run(&self, run: &mut Run, config: Json) -> ConfigureResponse {
        let args = to_struct(&config);
        let request = ConfigureRequest { args, accept_secrets: true, sends_old_inputs: true };
        *run = Run { config, has_steps: false };
        self.call(async |client| client.configure(request).await).unwrap()
    }

    pub fn check_config(&self, config: &Json) -> Checked {
        let request = CheckRequest { news: to_struct(config), ..Default::default() };
        self.call(async |client| client.check_config(request).await).unwrap().into()
    }

    pub fn diff_config(&self, old: &Json, new: &Json) -> Diff {
        let (olds, old_inputs, news) = (to_struct(old), to_struct(old), to_struct(new));
        let request = DiffRequest { olds, old_inputs, news, ..Default::default() };
        self.call(async |client| client.diff_config(request).await).unwrap().into()
    }

    /// What the first Ctrl-C sends.
    pub fn cancel(&self) {
        self.call(async |client| client.cancel(()).await).unwrap();
    }

    /// A resource that is not in state yet. `token` may leave out the package: `qovery:Project`.
    pub fn resource(&self, token: &str, name: &str) -> Resource {
        Resource::new(self.clone(), &full_token(token), name)
    }

    pub fn invoke(&self, token: &str, arguments: Json) -> Result<Json, Failure> {
        let request = InvokeRequest { tok: full_token(token), args: to_struct(&arguments) };
        let response = self.call(async |client| client.invoke(request).await)?;
        Checked::new(response.r#return, response.failures).accepted()
    }

    /// The IDs of all matches.
    pub fn list(&self, token: &str, query: Json) -> Result<Vec<String>, Failure> {
        let (token, query) = (full_token(token), to_struct(&query));
        Ok(self.list_pages(ListRequest { token, query, ..Default::default() })?.concat())
    }

    /// The IDs on each page, following continuation tokens to the end.
    pub fn list_pages(&self, mut request: ListRequest) -> Result<Vec<Vec<String>>, Failure> {
        let mut pages = Vec::new();
        while pages.is_empty() || !request.continuation_token.is_empty() {
            let mut stream = self.call(async |client| client.list(request.clone()).await)?;
            let mut page = Vec::new();
            request.continuation_token.clear();
            while let Some(message) = RUNTIME.block_on(stream.message())? {
                match message.response {
                    Some(list_response::Response::Result(item)) => page.push(item.id),
                    Some(list_response::Response::Continuation(next)) => {
                        request.continuation_token = next.continuation_token;
                    }
                    _ => {}
                }
            }
            pages.push(page);
        }
        Ok(pages)
    }

    /// All that it has sent to the engine's log.
    pub fn logs(&self) -> Vec<Log> {
        self.engine.logs.lock().unwrap().clone()
    }

    /// The texts that it has shown on resources' rows.
    pub fn statuses(&self) -> Vec<String> {
        let logs = self.logs().into_iter();
        logs.filter(|log| log.ephemeral && !log.message.is_empty()).map(|log| log.message).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let logs = self.logs().into_iter();
        logs.filter(|log| log.severity() == LogSeverity::Warning).map(|log| log.message).collect()
    }

    fn has_shown(&self, text: &str) -> bool {
        self.statuses().iter().any(|status| status.contains(text))
    }

    /// Waits until a status holds `text`.
    #[track_caller]
    pub fn wait_for_status(&self, text: &str) {
        eventually(&format!("a status with {text:?}"), || self.has_shown(text).then_some(()));
    }

    /// Waits until a warning holds `text`, and gives that warning.
    #[track_caller]
    pub fn wait_for_warning(&self, text: &str) -> String {
        let find = || self.warnings().into_iter().find(|warning| warning.contains(text));
        eventually(&format!("a warning with {text:?}"), find)
    }

    /// Runs `work`, and calls `then` once a status holds `text`. The work must last that long.
    #[track_caller]
    pub fn when_showing<T: Send>(
        &self,
        text: &str,
        work: impl FnOnce() -> T + Send,
        then: impl FnOnce(),
    ) -> T {
        let (outcome, was_going) = midway(work, || self.has_shown(text), then);
        assert!(was_going, "it ended without waiting at {text:?}: {:#?}", self.statuses());
        outcome
    }

    /// Cancels `work` once a status holds `text`, and starts a new run.
    #[track_caller]
    pub fn cancelled_at<T: Send>(
        &self,
        text: &str,
        work: impl FnOnce() -> Result<T, Failure> + Send,
    ) -> Failure {
        let outcome = self.when_showing(text, work, || self.cancel());
        self.configure(&json!({}));
        let Err(failure) = outcome else { panic!("Cancel did not end the wait at {text:?}") };
        failure.mentions(&["cancelled"]);
        failure
    }

    pub fn process(&self) -> MutexGuard<'_, Running> {
        self.process.lock().unwrap()
    }

    /// Closes the engine's port, as its death would.
    pub fn stop_engine(&self) {
        self.engine.stop();
    }
}

fn full_token(token: &str) -> String {
    if token.matches(':').count() == 1 { format!("flotilla:{token}") } else { token.to_owned() }
}
