//! The page's requests for data. They are not for other programs, and may change in any release.

use std::borrow::Cow;
use std::str::FromStr;

use hyper::StatusCode;
use serde_json::{Value, json};
use tokio::task;

use super::{Request, Response, respond};
use crate::engine::{BoardQuery, Obstacle, Search, View, Visitor};
use crate::legible;
use crate::server::service::Shared;

/// A search that has not filled a page by then is left for another request to go on with.
const MAX_SEARCH_STEPS: usize = 200;

struct Parameters<'a>(&'a Request);

impl<'a> Parameters<'a> {
    fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        let mut pairs = form_urlencoded::parse(self.0.uri.query()?.as_bytes());
        pairs.find_map(|(own, value)| (own == name).then_some(value))
    }

    fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        self.text(name).map(|text| legible::bytes_of(&text))
    }

    fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, Obstacle> {
        let unfit =
            |_| Obstacle::Invalid(format!("'{name}' in the address is not a fitting number."));
        self.text(name).map(|text| text.parse().map_err(unfit)).transpose()
    }
}

pub fn status_of(obstacle: &Obstacle) -> StatusCode {
    match obstacle {
        Obstacle::Invalid(_) => StatusCode::BAD_REQUEST,
        Obstacle::Forbidden(_) => StatusCode::FORBIDDEN,
        Obstacle::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
    }
}

fn reply(result: Result<Value, Obstacle>) -> Response {
    let (status, body) = match result {
        Ok(body) => (StatusCode::OK, body),
        Err(obstacle) => (status_of(&obstacle), json!({ "error": obstacle.to_string() })),
    };
    respond(status, "application/json", body.to_string())
}

pub async fn sets(request: &Request, visitor: &Visitor, shared: &Shared) -> Response {
    let search = async || {
        let given = Parameters(request);
        let (database, cursor) =
            (given.number("db")?.unwrap_or(0), given.number("cursor")?.unwrap_or(0));
        let mut search =
            Search::new(database, given.bytes("pattern").unwrap_or(b"*".into()), cursor)?;
        for _ in 0..MAX_SEARCH_STEPS {
            if shared.engine.borrow().view(visitor).search(&mut search)? {
                break;
            }
            task::yield_now().await;
        }
        Ok(shared.engine.borrow().view(visitor).findings(search))
    };
    reply(search().await)
}

pub fn board(request: &Request, view: &View) -> Response {
    let given = Parameters(request);
    let look = || {
        view.board(&BoardQuery {
            database: given.number("db")?.unwrap_or(0),
            key: given.bytes("key").unwrap_or_default(),
            period: given.text("period").map(String::from),
            ago: given.number("ago")?.unwrap_or(0),
            is_lowest_first: given.text("order").is_some_and(|order| order == "low"),
            member: given.bytes("member"),
            from: given.number("from")?,
            count: given.number("count")?,
        })
    };
    reply(look())
}

pub fn server(view: &View) -> Response {
    reply(view.glance())
}
