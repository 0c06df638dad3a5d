//! Prints the schema of the records, and with `--options`, of the options too.

fn main() {
    println!("{:#}", threadline::bridge::schema(std::env::args().any(|argument| argument == "--options")));
}
