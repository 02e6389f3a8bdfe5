//! Organizations, their members and invitations, and API tokens.

use serde_json::{Value, json};

use super::form::{accept, choice, description, filled, text};
use super::options::Invitations;
use super::reply::{Reply, Result, refusal, require};
use super::roles;
use super::routes::Call;
use super::store::{Kind, Object, Store, short};
use super::world::{Draft, World};
use crate::clock::LONG_OPERATION;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

/// The organization that exists from the start.
pub const ORGANIZATION: &str = "5a4db0c5-0000-4000-8000-000000000001";
const OWNER_EMAIL: &str = "owner@example.com";
const PLANS: &str = "FREE TEAM TEAM_YEARLY ENTERPRISE ENTERPRISE_YEARLY PROFESSIONAL BUSINESS \
                     USER_2025 TEAM_2025 BUSINESS_2025 ENTERPRISE_2025";

pub fn organization(draft: &Draft) -> Result<Value> {
    let urls = ["website_url", "repository", "logo_url", "icon_url"].map(text);
    let fields = accept(
        draft.body,
        [filled("name"), description(), text("admin_emails").list()].into_iter().chain(urls),
    )?;
    let plan = if draft.is_new() {
        accept(draft.body, [choice("plan", PLANS).required()])?
    } else {
        draft.old.only("plan")
    };
    Ok(fields.with(plan))
}

pub fn api_token(draft: &Draft) -> Result<Value> {
    let fields = accept(draft.body, [filled("name"), text("description"), filled("role_id")])?;
    let role = roles::assignment(draft.world, draft.parent, fields.text("role_id"))?;
    Ok(fields.with(role).with(json!({"token": format!("qov_{}", new_id().replace('-', ""))})))
}

pub fn invitation(draft: &Draft) -> Result<Value> {
    let fields = accept(draft.body, [filled("email"), filled("role_id")])?;
    let email = fields.text("email").to_lowercase();
    require(email.contains('@'), "email is not an email address")?;
    let store = &draft.world.store;
    let mut people = store
        .children(draft.parent, Kind::Invitation)
        .chain(store.children(draft.parent, Kind::Member));
    if people.any(|person| person.fields.text("email") == email) {
        return Err(refusal(409, format!("{email} is already invited or a member")));
    }
    Ok(roles::assignment(draft.world, draft.parent, fields.text("role_id"))?.with(json!({
        "email": email, "role": "VIEWER", "inviter": OWNER_EMAIL, "invitation_status": "PENDING",
        "invitation_link": format!("https://console.qovery.example/invitation/{}", draft.id),
    })))
}

pub fn member_view(world: &World, member: &Object) -> Value {
    let lagging = world
        .former_roles
        .get(&member.id)
        .filter(|(changed, _)| world.now < changed + LONG_OPERATION);
    member.fields.clone().with(lagging.map(|(_, role)| role.clone()).unwrap_or_default())
}

impl World {
    pub fn add_organization(&mut self, id: &str, name: &str) {
        let fields =
            json!({"name": name, "description": "", "plan": "ENTERPRISE_2025", "admin_emails": []});
        self.store.insert(Kind::Organization, Store::ROOT, id, fields).automatic = true;
    }

    pub fn add_first_organization(&mut self) {
        self.add_organization(ORGANIZATION, "Sandbox");
        let owner = json!({"email": OWNER_EMAIL, "role_id": roles::OWNER, "role_name": "Owner"});
        self.store.insert(Kind::Member, ORGANIZATION, "sandbox|owner", owner).automatic = true;
    }

    /// Plays the invited people, as the `invitations` option says.
    pub fn answer_invitations(&mut self, organization: &str) {
        let invitations: Vec<_> =
            self.store.children(organization, Kind::Invitation).cloned().collect();
        for Object { id, fields, .. } in invitations {
            match self.options.invitations {
                Invitations::Pending => {}
                Invitations::Expired => {
                    self.store.edit(&id, |it| it.fields["invitation_status"] = "EXPIRED".into())
                }
                Invitations::Accepted => {
                    self.store.remove(&id);
                    let user = format!("sandbox|{}", short(&id));
                    self.store.insert(
                        Kind::Member,
                        organization,
                        &user,
                        fields.only("email role_id role_name"),
                    );
                }
            }
        }
    }

    pub fn member_route(&mut self, call: &Call, organization: &str) -> Result {
        self.answer_invitations(organization);
        if call.method == "GET" {
            return self.list(Kind::Member, organization);
        }
        let request = accept(call.body, [filled("user_id"), text("role_id")])?;
        let id = request.text("user_id");
        let member = self.find_in(organization, Kind::Member, id)?.fields.clone();
        require(member["role_id"] != roles::OWNER, "The owner can be neither changed nor removed")?;
        match call.method {
            "DELETE" => self.delete(Kind::Member, id),
            "PUT" => {
                let role = roles::assignment(self, organization, request.text("role_id"))?;
                self.former_roles
                    .insert(id.to_owned(), (self.now, member.only("role_id role_name")));
                self.store.replace(id, member.with(role));
                Ok(Reply::Empty(200))
            }
            _ => call.unknown(),
        }
    }
}
