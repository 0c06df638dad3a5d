//! The `secrets` table.

use std::ops::Range;

use foldhash::HashSet;
use sha2::{Digest, Sha256};
use threadline_core::jsonl::Json;
use threadline_history::{Wanted, secrets};

use crate::{
    Audit, Role, SecretRow, Table,
    dedup::hash_of,
    pipeline::RowSender,
    sources::Source,
    table::{Filtered, RowContext},
};

/// How many bytes of a credential's SHA-256 make its fingerprint.
const FINGERPRINT: usize = 6;
/// So many of base64's characters beside a match show that it is chance, inside a signature or an image.
const BASE64_RUN: usize = 32;

impl Audit {
    /// The credentials anywhere in the transcripts, in spilled tool output and in the prompt logs.
    pub fn secrets(&self) -> Table<SecretRow> {
        Table::streamed(self, Audit::transcripts_and_logs, read)
    }
}

/// Whole lines repeat what prompts, replies and tools hold, so they give a row only for what none of those does.
fn read(context: &RowContext, source: &Source, sender: &mut RowSender<Filtered<SecretRow>>) {
    let (mut in_passages, mut in_lines, mut others) = (HashSet::default(), HashSet::default(), Vec::new());
    let wanted = Wanted::PROMPTS | Wanted::REPLIES | Wanted::OUTPUT | Wanted::LINES;
    context.passages(source, wanted, sender, |passage, sender| {
        let (mut in_this, mut whole) = (HashSet::default(), None);
        let is_line = passage.role == Role::Other;
        let is_json = is_line || (passage.role == Role::ToolInput && passage.text.starts_with(['{', '[']));
        for secret in secrets::find(passage.text).into_iter().filter(|secret| !secret.is_doubtful) {
            let written = &passage.text[secret.range.clone()];
            let value = if is_json { unescape(written) } else { written.to_owned() };
            let fingerprint = fingerprint(&value);
            let (secret_hash, seen) = (hash_of(&fingerprint), if is_line { &mut in_lines } else { &mut in_this });
            if (is_line && is_in_base64(passage.text, &secret.range)) || !seen.insert(secret_hash) {
                continue;
            }
            let dedup_key = whole.get_or_insert_with(|| (passage.dedup_key)()).part(secret_hash);
            let value = if context.audit.reveal { value } else { secret.masked(passage.text) };
            let (bytes, tool) = (value.len(), passage.call.map(|call| call.name.clone()));
            let row = |common| SecretRow::new(common, secret.kind.into(), value, fingerprint, passage.role, tool);
            let row = passage.common.clone().map(row);
            if is_line {
                others.push((secret_hash, dedup_key, row, bytes));
            } else {
                in_passages.insert(secret_hash);
                sender.push(dedup_key, row, bytes);
            }
        }
    });
    others.retain(|(secret_hash, ..)| !in_passages.contains(secret_hash));
    others.into_iter().for_each(|(_, dedup_key, row, bytes)| sender.push(dedup_key, row, bytes));
}

/// The text that part of a JSON string stands for.
fn unescape(written: &str) -> String {
    let quoted = format!("\"{written}\"");
    Json::of(&quoted).string().unwrap_or_else(|| written.to_owned())
}

fn is_in_base64(text: &str, found: &Range<usize>) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let before = text[..found.start].bytes().rev().take(BASE64_RUN).take_while(is_part).count();
    before + text[found.end..].bytes().take(BASE64_RUN).take_while(is_part).count() >= BASE64_RUN
}

/// A private key's line breaks and tabs are spelled differently in JSON, so they are left out.
fn fingerprint(value: &str) -> String {
    let mut plain = value.replace("\\n", "").replace("\\r", "").replace("\\t", "");
    plain.retain(|character| !character.is_whitespace() && character != '\\');
    Sha256::digest(plain)[..FINGERPRINT].iter().map(|byte| format!("{byte:02x}")).collect()
}
