use threadline::{History, Query, Stores};

fn main() -> threadline::Result<()> {
    let history = History::new(Stores::in_home(std::env::args().nth(1).unwrap_or_default())?);
    for session in history.list(&Query::all())?.sessions {
        println!("{}", session.title.unwrap_or_default());
    }
    Ok(())
}
