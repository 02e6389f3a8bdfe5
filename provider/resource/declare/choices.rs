//! Enums that survive the values which vendors add without notice.

/// Declares an enum of a vendor's strings, with an `Other` variant for any that we do not know.
///
/// Check refuses an unknown value, or only warns if the enum is declared `open`.
///
/// ```ignore
/// choices! {
///     /// Who runs the database.
///     pub enum DatabaseMode {
///         /// A container on the cluster.
///         Container = "CONTAINER",
///         Managed = "MANAGED",
///     }
/// }
/// choices! { /** The plan. */ pub open enum Plan { Team = "TEAM" } }
/// ```
macro_rules! choices {
    ($(#[doc = $doc:literal])* $vis:vis enum $name:ident $variants:tt) => {
        $crate::resource::choices!(@declare false, [$($doc)*] $vis $name $variants);
    };
    ($(#[doc = $doc:literal])* $vis:vis open enum $name:ident $variants:tt) => {
        $crate::resource::choices!(@declare true, [$($doc)*] $vis $name $variants);
    };
    (@declare $open:literal, [$($doc:literal)*] $vis:vis $name:ident {
        $($(#[doc = $variant_doc:literal])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(from = "String", into = "String")]
        $vis enum $name {
            $($(#[doc = $variant_doc])* $variant,)+
            Other(String),
        }

        impl $name {
            $vis fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)+
                    Self::Other(text) => text,
                }
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                match text.as_str() {
                    $($text => Self::$variant,)+
                    _ => Self::Other(text),
                }
            }
        }

        impl From<$name> for String {
            fn from(choice: $name) -> Self {
                choice.as_str().to_owned()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let variants = [$([stringify!($variant), $text, concat!($($variant_doc),*)]),+];
                $crate::resource::choice_schema(concat!($($doc),*), $open, &variants)
            }
        }
    };
}
pub(crate) use choices;

/// The schema behind [`choices!`]. Each variant is its name, text and description.
pub fn choice_schema(doc: &str, open: bool, variants: &[[&str; 3]]) -> schemars::Schema {
    schemars::json_schema!({ "description": doc.trim(), "x-open": open, "x-choices": variants })
}
