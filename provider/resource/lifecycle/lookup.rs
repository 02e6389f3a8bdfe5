//! List, and the `get…` function that every resource gets from its `read` and `list`.

use super::{Checked, Existing, Rejection, ResourceType};
use crate::operation::{Error, Result};
use crate::resource::shape::{Field, Shape};
use crate::resource::value::Value;
use crate::resource::walk::check::did_you_mean;
use crate::resource::{Context, Flag, Listed};

impl ResourceType {
    pub async fn list(&self, cx: &Context, query: &Value) -> Result<Vec<Listed>> {
        let mut listed = self.handler.list(cx, query).await?;
        listed.sort();
        listed.dedup_by(|a, b| a.id == b.id);
        Ok(listed)
    }

    fn name_argument(&self) -> &'static str {
        self.description.lookup.as_ref().map_or("name", |lookup| lookup.name_argument)
    }

    fn ignored_arguments(&self) -> &'static [&'static str] {
        self.description.lookup.as_ref().map_or(&[], |lookup| lookup.ignored_arguments)
    }

    pub fn lookup_arguments(&self) -> Shape {
        let name = self.name_argument();
        let forms = self.description.id_forms.join("` or `");
        let by_id = format!("The ID, as `{forms}`. Give either this or `{name}`.");
        let by_name = "Finds it among the objects that the other arguments select.";
        let mut fields = vec![
            Field::optional("id", &by_id, Shape::text()),
            Field::optional(name, by_name, Shape::text()),
        ];
        let filters = self.query().fields().iter().map(|f| Field { required: false, ..f.clone() });
        let ignored = self.ignored_arguments().iter().filter_map(|name| {
            let shape = self.state().field(name)?.shape.clone();
            let flags = vec![Flag::Deprecated("It has no effect, so leave it out.")];
            let doc = "Accepted for programs that were written for pulumi-qovery.";
            Some(Field::optional(name, doc, Shape { kind: shape.kind, flags }))
        });
        for field in filters.chain(ignored) {
            if fields.iter().all(|known| known.name != field.name) {
                fields.push(field);
            }
        }
        let kind = self.description.name;
        Shape::object(&format!("Reads an existing `{kind}`, found by `id` or by `{name}`."), fields)
    }

    pub fn lookup_result(&self) -> Shape {
        let id = Field { required: true, ..Field::optional("id", "The ID.", Shape::text()) };
        let readable = self.state().fields().iter().filter(|field| {
            !field.shape.is_unreadable() || self.ignored_arguments().contains(&field.name.as_str())
        });
        let others = readable.filter(|field| field.name != "id").cloned();
        Shape::object("", [id].into_iter().chain(others).collect())
    }

    pub async fn look_up(
        &self,
        cx: &Context,
        arguments: &Value,
    ) -> Result<Result<Value, Vec<Rejection>>> {
        let arguments = match Checked::arguments(&self.lookup_arguments(), arguments) {
            Ok(arguments) => arguments,
            Err(rejections) => return Ok(Err(rejections)),
        };
        let query = only(self.query(), &arguments);
        let text = |key| arguments.get(key).and_then(Value::text).filter(|text| !text.is_empty());
        let id = match (text("id"), text(self.name_argument())) {
            (Some(id), _) => id.to_owned(),
            (None, Some(name)) => match Checked::arguments(self.query(), &query) {
                Ok(query) => id_by_name(self.list(cx, &query).await?, name)?,
                Err(rejections) => return Ok(Err(rejections)),
            },
            (None, None) => {
                let reason = format!("`id` is required unless `{}` is set", self.name_argument());
                return Ok(Err(vec![Rejection { property: "id".to_owned(), reason }]));
            }
        };
        let given = Existing { id, inputs: query.clone(), outputs: query };
        let missing = || Error::new(format!("nothing has the ID `{}`", given.id));
        let (mut state, _) = self.read_by_id(cx, &given).await?.ok_or_else(missing)?;
        state.outputs.set("id", Some(Value::Text(state.id)));
        Ok(Ok(only(&self.lookup_result(), &state.outputs)))
    }
}

fn only(shape: &Shape, value: &Value) -> Value {
    let declared = value.entries().iter().filter(|(key, _)| shape.field(key).is_some());
    Value::object(declared.map(|(key, entry)| (key.clone(), entry.clone())))
}

fn id_by_name(listed: Vec<Listed>, name: &str) -> Result<String> {
    let ids_where = |matches: &dyn Fn(&str) -> bool| -> Vec<&str> {
        listed.iter().filter(|each| matches(&each.name)).map(|each| each.id.as_str()).collect()
    };
    let mut ids = ids_where(&|each| each == name);
    if ids.is_empty() {
        ids = ids_where(&|each| each.eq_ignore_ascii_case(name));
    }
    match ids[..] {
        [id] => Ok(id.to_owned()),
        [] => {
            let guess = did_you_mean(name, listed.iter().map(|each| each.name.as_str()));
            Err(Error::new(format!("nothing there is named `{name}`{guess}")))
        }
        _ => Err(Error::new(format!("{} objects are named `{name}`", ids.len()))
            .with_hint(format!("Give one of these as `id`: {}.", ids.join(", ")))),
    }
}
