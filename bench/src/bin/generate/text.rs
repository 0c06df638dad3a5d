//! Made-up prose, code and command output. A few megabytes of each are composed once; records quote random parts.

use crate::rng::Rng;

const POOL_BYTES: usize = 4 << 20;
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const NOUNS: &str = "account address archive batch branch buffer build cache cart channel checkout client column \
    command commit config connection context cursor customer database deadline document entry error event field file \
    filter fixture handler header image index invoice item job key layout limit listener lock message metric \
    migration model module order page parser password path payload payment permission plugin price queue record \
    report request response result role route row schema secret server session signal socket state stream summary \
    table task template test text thread timeout title token tool type usage user value version worker";
const VERBS: &str = "add apply build check clear close compare convert create decode delete encode fetch find fix \
    flush format handle load merge move open parse read refresh register remove rename render reset resolve retry \
    return save send skip sort split start stop update validate wrap write";
const ADJECTIVES: &str = "active broken cached current default duplicate empty expired failing first hidden invalid \
    last local missing nested new old optional pending public remote shared slow stale unused";
const NON_ASCII: &str = "→ — ✓ ✗ … café größe naïve 设置 数据库 テスト ошибка 🚀 ✅ │ ├──";

// `%n` is a noun, `%N` a capitalised one, `%v` a verb, `%a` an adjective, `%d` a number and `%h` a hash.
const PROSE: &[&str] = &[
    "Please %v the %a %n before we %v the %n.",
    "Why does `%v_%n` %v the %n when the %n is %a?",
    "The %n is %a because %n/%n.rs does not %v its %n.",
    "I'll %v the %n first, then %v each %a %n in the %n.",
    "- **%N**: %v the %a %n, and %v it after %d ms",
    "That leaves the \"%a %n\" case, where we still %v the %n twice.",
    "Now %v the %n so that a %a %n cannot %v another %n.",
    "Can you %v `%N%N` and keep the %a %n as it is?",
    "It looks like the %n and the %n share one %n, so the %a one wins.",
    "## %N and %n changes",
];
const CODE: &[&str] = &[
    "pub fn %v_%n(&self, %n: &%N) -> Result<%N%N, Error> {",
    "    let %a_%n = self.%n.%v(%n.%v_%n(), %d)?;",
    "    if %n.is_%a() && %n_count > %d {",
    "        return Err(Error::%N(\"could not %v the %a %n\".into()));",
    "    }",
    "",
    "    // We %v the %n here, since the %a %n may %v it later.",
    "import { %v%N, %N%N } from '../%n/%n';",
    "export async function %v%N(%n: %N, options: %NOptions = {}) {",
    "  const { %n, %n } = await %n.%v%N({ %n: %d, %a: true });",
    "def %v_%n(self, %n: %N, %n: int = %d) -> list[%N]:",
    "        %n_%n = [%v(%n) for %n in self.%n if not %n.%a]",
    "\tlog.Printf(\"%v %n: %a %n\\n\", %n.%N)",
];
const OUTPUT: &[&str] = &[
    "test %n::%n::%v_%a_%n ... ok",
    "src/%n/%n_%n.rs:%d:    let %n = %v_%n(&%n);",
    "-rw-r--r--  1 dev dev %d Dec 12 09:41 %n_%n.ts",
    "%h %N: %v the %a %n when the %n is %a",
    "   Compiling %n-%n v0.%d.0",
    "warning: %a %n `%n_%n` in src/%n/%n.py, line %d",
    "INFO [%n] %v %n id=%h status=\"%a\" elapsed=%dms",
    "    at %N.%v%N (node_modules/%n-%n/lib/%n.js:%d:%d)",
    "\u{1b}[32mPASS\u{1b}[0m tests/%n/%v-%n.test.ts (%d ms)",
    " M src/%n/%a_%n.go",
];
const COMMANDS: &[&str] = &[
    "cargo test -p %n %v_%n 2>&1 | tail -n %d",
    "rg -n \"%v_%n\" src/%n",
    "git log --oneline -%d -- src/%n",
    "npm test -- tests/%n/%v-%n.test.ts",
    "sed -n '1,%dp' src/%n/%n.py",
    "ls -la src/%n && git status --short",
];

/// The text that conversations are made of.
pub(crate) struct Corpus {
    words: Words,
    pub(crate) prose: Pool,
    pub(crate) code: Pool,
    pub(crate) output: Pool,
    base64: String,
}

impl Corpus {
    pub(crate) fn new(rng: &mut Rng) -> Corpus {
        let words = Words::new();
        let [prose, code, output] = [PROSE, CODE, OUTPUT].map(|patterns| Pool::new(&words, patterns, rng));
        Corpus { words, prose, code, output, base64: rng.string(BASE64, POOL_BYTES) }
    }

    pub(crate) fn command(&self, rng: &mut Rng) -> String {
        self.words.fill_any(COMMANDS, rng)
    }

    pub(crate) fn title(&self, rng: &mut Rng) -> String {
        self.words.fill_any(&["%N: %v the %a %n", "%N %n is %a"], rng)
    }

    pub(crate) fn branch(&self, rng: &mut Rng) -> String {
        self.words.fill_any(&["main", "main", "feature/%v-%n", "fix/%a-%n"], rng)
    }

    pub(crate) fn relative_path(&self, rng: &mut Rng) -> String {
        self.words.fill_any(&["src/%n/%n.rs", "src/%n/%v%N.ts", "tests/test_%n.py"], rng)
    }

    /// Stands in for an image or a signature. `bytes` must be under the pool's size.
    pub(crate) fn base64(&self, rng: &mut Rng, bytes: usize) -> &str {
        &self.base64[rng.below(POOL_BYTES - bytes)..][..bytes / 4 * 4]
    }
}

/// Lines of one kind.
pub(crate) struct Pool(String);

impl Pool {
    fn new(words: &Words, patterns: &[&str], rng: &mut Rng) -> Pool {
        let mut text = String::new();
        while text.len() < POOL_BYTES {
            text += &words.fill_any(patterns, rng);
            if rng.one_in(40) {
                text.extend([" ", rng.pick(&words.non_ascii)]);
            }
            text.push('\n');
        }
        Pool(text)
    }

    /// Whole lines that come to a little more than `bytes`, without the last line end.
    pub(crate) fn quote(&self, rng: &mut Rng, bytes: usize) -> String {
        let mut quote = String::new();
        while quote.len() < bytes {
            let length = (bytes - quote.len()).min(POOL_BYTES / 4);
            let start = self.next_line(rng.below(POOL_BYTES * 2 / 3));
            quote += &self.0[start..self.next_line(start + length)];
        }
        quote.pop();
        quote
    }

    fn next_line(&self, offset: usize) -> usize {
        let rest = &self.0.as_bytes()[offset..];
        offset + rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |end| end + 1)
    }
}

struct Words {
    nouns: Vec<&'static str>,
    verbs: Vec<&'static str>,
    adjectives: Vec<&'static str>,
    non_ascii: Vec<&'static str>,
}

impl Words {
    fn new() -> Words {
        let [nouns, verbs, adjectives, non_ascii] =
            [NOUNS, VERBS, ADJECTIVES, NON_ASCII].map(|list| list.split(' ').collect());
        Words { nouns, verbs, adjectives, non_ascii }
    }

    fn fill_any(&self, patterns: &[&str], rng: &mut Rng) -> String {
        let mut pieces = rng.pick(patterns).split('%');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (blank, rest) = piece.split_at(1);
            match blank {
                "n" => text.extend([rng.pick(&self.nouns)]),
                "v" => text.extend([rng.pick(&self.verbs)]),
                "a" => text.extend([rng.pick(&self.adjectives)]),
                "d" => text += &rng.size(2, 5000).to_string(),
                "h" => text += &rng.hex(8),
                "N" => {
                    let (initial, others) = rng.pick(&self.nouns).split_at(1);
                    text.extend([&initial.to_uppercase(), others]);
                }
                _ => unreachable!("no pattern holds %{blank}"),
            }
            text += rest;
        }
        text
    }
}
