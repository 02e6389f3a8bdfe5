use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::{Collection, ORGANIZATION, only, own_id};
use crate::operation::{Error, Result};
use crate::resource::Case::Snake;
use crate::resource::Flag::{AutoNamed, NotSent};
use crate::resource::{
    Change, Context, Description, Differences, Leftovers, Listed, Live, NameStyle, Nothing,
    Readiness, Resource, Saved, choices,
};

/// What the console edits and this resource does not.
const UNDECLARED: &[&str] = &["website_url", "repository", "logo_url", "icon_url", "admin_emails"];

/// A Qovery organization, which owns everything else.
///
/// It can only be imported: an API token belongs to an organization that exists already. Deleting
/// the resource forgets the organization and leaves it as it is.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Organization {
    /// The organization's name.
    #[schemars(length(min = 1), transform = AutoNamed(NameStyle::Free))]
    name: String,
    /// The subscription. It can only be changed in the Qovery console.
    #[schemars(transform = NotSent)]
    plan: OrganizationPlan,
    /// What the organization is for.
    description: Option<String>,
}

choices! {
    /// A Qovery subscription.
    pub open enum OrganizationPlan {
        /// The User plan of 2025.
        User2025 = "USER_2025",
        /// The Team plan of 2025.
        Team2025 = "TEAM_2025",
        /// The Business plan of 2025.
        Business2025 = "BUSINESS_2025",
        /// The Enterprise plan of 2025.
        Enterprise2025 = "ENTERPRISE_2025",
        /// The earlier free plan.
        Free = "FREE",
        /// The earlier Professional plan.
        Professional = "PROFESSIONAL",
        /// The earlier Business plan.
        Business = "BUSINESS",
        /// The earlier Team plan, paid monthly.
        Team = "TEAM",
        /// The earlier Team plan, paid yearly.
        TeamYearly = "TEAM_YEARLY",
        /// The earlier Enterprise plan, paid monthly.
        Enterprise = "ENTERPRISE",
        /// The earlier Enterprise plan, paid yearly.
        EnterpriseYearly = "ENTERPRISE_YEARLY",
    }
}

fn organizations(cx: &Context) -> Result<Collection> {
    Collection::new(cx, &ORGANIZATION, "")
}

fn import_only() -> Error {
    Error::new("an organization cannot be created from a program").with_hint(
        "Create it in the Qovery console, and then run \
         `pulumi import flotilla:qovery:Organization NAME ORGANIZATION_ID`.",
    )
}

#[async_trait]
impl Resource for Organization {
    type Outputs = Nothing;
    type Query = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "Organization")
            .alias("qovery:index/organization:Organization")
            .example("name: Shop\nplan: TEAM_2025")
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        let live = &saved.last_seen.plan;
        if self.plan != *live {
            let advice =
                "can only be changed in the Qovery console. Do so and run `pulumi refresh`";
            differences.refuse("plan", format!("{advice}, or set it to {live}"));
        }
    }

    async fn preview(&self, _: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        saved.map(drop).ok_or_else(import_only)
    }

    async fn create(&self, _: &Context) -> Result<()> {
        Err(import_only())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let id = own_id(cx, saved)?;
        let Some(object) = organizations(cx)?.find(cx, &id).await? else { return Ok(None) };
        Ok(Some(
            Live::new(Snake.read(&object)?, Nothing {}, Readiness::Ready)
                .with_id(id)
                .with_raw(object),
        ))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        if *self != change.live {
            let body = Snake.overlay(self, only(&change.raw, UNDECLARED));
            organizations(cx)?.put(cx, &change.id, &body).await?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, _: &Saved<Self>) -> Result<()> {
        cx.warn("the organization is no longer managed here, and stays in Qovery");
        Ok(())
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Repeatable)
    }

    async fn list(cx: &Context, _: &Nothing) -> Result<Vec<Listed>> {
        organizations(cx)?.listed(cx, |_| true).await
    }
}
