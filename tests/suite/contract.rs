//! The contract checker itself: one that found nothing would pass every vendor's tests.

use harness::Exchange;
use harness::contract::Contract;
use serde_json::{Value as Json, json};

fn exchange(path: &str, body: Json, status: u16, answer: Json) -> Exchange {
    serde_json::from_value(json!({
        "platform": "any", "role": "write", "method": "PUT", "path": path,
        "query": { "force": "true" }, "headers": {}, "body": body, "receivedAt": 0,
        "status": status, "answerHeaders": {}, "answer": answer,
    }))
    .unwrap()
}

fn boats() -> Contract {
    let boat = json!({ "content": { "application/json": { "schema": { "$ref": "#/Boat" } } } });
    Contract::new(json!({
        "Boat": { "allOf": [
            { "required": ["name"], "properties": { "name": { "type": "string" } } },
            { "properties": { "masts": { "type": "integer", "nullable": true } } },
        ] },
        "paths": { "/boats/{id}": { "put": {
            "parameters": [{ "in": "query", "name": "force" }],
            "requestBody": boat,
            "responses": { "200": boat },
        } } },
    }))
}

#[test]
fn a_faithful_exchange_has_no_violation() {
    let boat = json!({ "name": "Tern", "masts": null });
    let log = [exchange("/v1/boats/1", boat.clone(), 200, boat)];
    assert_eq!(boats().openapi_violations("/v1", &log), [].into());
}

#[test]
fn each_departure_is_named() {
    let mut first = exchange("/boats/1", json!({ "nmae": "Tern" }), 200, json!({ "name": 1 }));
    first.query.insert("dry".into(), "true".into());
    let second = exchange("/boats/1", Json::Null, 201, Json::Null);
    let third = exchange("/ships/1", Json::Null, 200, Json::Null);
    let found = boats().openapi_violations("", &[first, second, third]);
    let expected = [
        "PUT /boats/{id} answer 200 /name: want string, but got number",
        "PUT /boats/{id} answer 201: not declared",
        "PUT /boats/{id} query dry: not declared",
        "PUT /boats/{id} request /nmae: not declared",
        "PUT /boats/{id} request : missing properties 'name'",
        "PUT /ships/1: no such route",
    ];
    assert_eq!(found, expected.map(String::from).into());
}
