//! Prints the schema of the records, and with `--options`, of the options too.
//!
//! `--call-types` prints the table of calls as TypeScript, and `--call-fields` the fields of each call's arguments.

use threadline::bridge;

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("--call-types") => print!("{}", bridge::call_types()),
        Some("--call-fields") => println!("{:#}", bridge::call_fields()),
        flag => println!("{:#}", bridge::schema(flag == Some("--options"))),
    }
}
