//! A person is first an invitation and then a member, each with an ID of its own. Only the email
//! address stays the same, so that is what the resource's ID holds.

use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::client::{
    Collection, InOrganization, ObjectType, Qovery, confirm_deleted, id_parts, uuid,
};
use crate::json::text;
use crate::net::{Progress, wait};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::{IgnoresCase, InId, NotSent, Replaces, SelectsTarget};
use crate::resource::{
    Advice, Change, Context, Description, Leftovers, Listed, Live, Readiness, Resource, Saved,
    flags,
};

const INVITATIONS: ObjectType =
    ObjectType::in_organization("member", &["inviteMember"]).list_only().named_by("email");
const MEMBERS: ObjectType =
    ObjectType::in_organization("member", &["member"]).list_only().named_by("email");
/// The status while an invitation has been deleted to change its role, and not yet sent again.
const WITHDRAWN: &str = "WITHDRAWN";
const EXPIRED: &str = "EXPIRED";

/// A person in an organization. Creating it sends an invitation by email; it does not wait for
/// the person to accept.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationMember {
    /// The ID of the organization.
    #[schemars(transform = flags([Replaces, InId, NotSent, SelectsTarget]))]
    organization_id: String,
    /// The address that the invitation goes to.
    #[schemars(pattern(r"^[^@\s]+@[^@\s]+$"), transform = flags([Replaces, InId, IgnoresCase]))]
    email: String,
    /// The ID of a built-in role or a `CustomRole`. Changing it before the person has accepted
    /// sends a new invitation.
    role_id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// `PENDING`, `EXPIRED` or `ACCEPTED`; or `WITHDRAWN` after a change of role that failed.
    invitation_status: String,
    /// The person's ID, once they have accepted.
    user_id: Option<String>,
}

enum Person {
    Invited(Json),
    Member(Json),
}

fn id_of(organization: &str, email: &str) -> String {
    format!("{organization},{}", email.to_lowercase())
}

impl Person {
    async fn find(cx: &Context, organization: &str, email: &str) -> Result<Option<Self>> {
        let email = email.to_lowercase();
        let is_them = |person: &Json| text(&person["email"]).to_lowercase() == email;
        // Invitations are listed first, so that someone who accepts between the two calls is still
        // found.
        let invitations =
            Collection::new(cx, &INVITATIONS, organization)?.list_unless_gone(cx).await?;
        let members = Collection::new(cx, &MEMBERS, organization)?.list_unless_gone(cx).await?;
        let member = members.into_iter().find(is_them).map(Self::Member);
        Ok(member.or_else(|| invitations.into_iter().find(is_them).map(Self::Invited)))
    }
}

impl OrganizationMember {
    fn invitations(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &INVITATIONS, &self.organization_id)
    }

    async fn find(&self, cx: &Context) -> Result<Option<Person>> {
        Person::find(cx, &self.organization_id, &self.email).await
    }

    async fn change_role(&self, cx: &Context, user_id: &str) -> Result<()> {
        let body = json!({ "user_id": user_id, "role_id": self.role_id });
        let path = ["organization", &self.organization_id, "member"];
        cx.platform::<Qovery>()?.put(&path).json(&body).send(cx).await?;
        // The list shows the old role for a while.
        let members = Collection::new(cx, &MEMBERS, &self.organization_id)?;
        let judge = |member: Option<Json>| match member {
            Some(member) if member["role_id"] != *self.role_id => {
                Progress::Waiting("the old one is still shown".to_owned())
            }
            _ => Progress::Done(()),
        };
        wait(cx, "the new role", || members.find(cx, user_id), judge).await
    }
}

#[async_trait]
impl Resource for OrganizationMember {
    type Outputs = Outputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "OrganizationMember")
            .imported_by(&["ORGANIZATION_ID,EMAIL"])
            .unique_by(&["organizationId", "email"])
            .looked_up_by("email")
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 email: developer@example.com\n\
                 roleId: 7e2a9c41-5d3b-4b86-a0f7-4c8e1d6b2a95",
            )
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        self.invitations(cx)?.create_once(cx, &Snake.body(self)).await?;
        cx.created(id_of(&self.organization_id, &self.email));
        Ok(())
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let [organization, email] = id_parts(cx, &saved.id)?;
        let organization_id = uuid(cx, organization)?;
        let (object, outputs) = match Person::find(cx, &organization_id, email).await? {
            None if saved.outputs.invitation_status == WITHDRAWN => {
                let outputs = Outputs { invitation_status: WITHDRAWN.to_owned(), user_id: None };
                (Snake.body(&saved.last_seen), outputs)
            }
            None => return Ok(None),
            Some(Person::Invited(invitation)) => {
                let invitation_status = text(&invitation["invitation_status"]).to_owned();
                (invitation, Outputs { invitation_status, user_id: None })
            }
            Some(Person::Member(member)) => {
                let user_id = Some(text(&member["id"]).to_owned());
                (member, Outputs { invitation_status: "ACCEPTED".to_owned(), user_id })
            }
        };
        let id = id_of(&organization_id, email);
        let inputs = Self { organization_id, ..Snake.read(&object)? };
        let readiness = match outputs.invitation_status.as_str() {
            status @ (EXPIRED | WITHDRAWN) => {
                Readiness::Failed(format!("the invitation is {status}"))
            }
            _ => Readiness::Ready,
        };
        let live = Live::new(inputs, outputs, readiness).with_id(id);
        Ok(Some(live.with_created_at(&object["created_at"]).with_raw(object)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let is_withdrawn = change.outputs.invitation_status == WITHDRAWN;
        // A role that an unfinished update gave a member may not show yet.
        let is_unsure = change.resumed && change.outputs.user_id.is_some();
        if self.role_id == change.live.role_id && change.readiness == Readiness::Ready && !is_unsure
        {
            return Ok(());
        }
        if let Some(user_id) = &change.outputs.user_id {
            return self.change_role(cx, user_id).await;
        }
        // An invitation can be neither edited nor renewed.
        let invitations = self.invitations(cx)?;
        let sent_again = async {
            if !is_withdrawn {
                invitations.delete(cx, text(&change.raw["id"])).await?;
            }
            invitations.create_once(cx, &Snake.body(self)).await.map(drop)
        };
        sent_again.await.inspect_err(|_| cx.record("invitationStatus", WITHDRAWN))
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let person = &saved.inputs;
        let member = match person.find(cx).await? {
            Some(Person::Member(member)) => member,
            Some(Person::Invited(invitation)) => {
                return person.invitations(cx)?.delete(cx, text(&invitation["id"])).await;
            }
            None => return Ok(()),
        };
        let qovery = cx.platform::<Qovery>()?;
        let request = qovery.delete(&["organization", &person.organization_id, "member"]);
        let is_there = || async { Ok(person.find(cx).await?.is_some()) };
        match request.json(&json!({ "user_id": member["id"] })).send(cx).await {
            Ok(_) => confirm_deleted(cx, MEMBERS.noun, is_there).await,
            Err(error) if is_there().await? => Err(error),
            Err(_) => Ok(()),
        }
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![id_of(&self.organization_id, &self.email)]))
    }

    fn advice(saved: &Saved<Self>) -> Advice {
        // A destroy should not remove people from the organization, and cannot remove its owner.
        Advice { is_retained: saved.outputs.user_id.is_some(), ..Advice::default() }
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        let mut emails = BTreeMap::new();
        for kind in [&INVITATIONS, &MEMBERS] {
            for people in Collection::new(cx, kind, query.parent())?.by_parent(cx).await? {
                for person in people.listed(cx, |_| true).await? {
                    emails.insert(id_of(people.parent(), &person.name), person.name);
                }
            }
        }
        Ok(emails.into_iter().map(|(id, name)| Listed { id, name }).collect())
    }
}
