//! Made-up prose, code and command output. A few megabytes of each are composed once; records quote random parts.

use crate::{
    rng::Rng,
    truth::{ABSENT_PHRASE, COMMON_PHRASE},
};

const POOL_BYTES: usize = 4 << 20;
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// No noun is `password` or `secret`, after which a random word would count as a credential.
const NOUNS: &str = "function method object string number array property argument variable line name way time change \
    problem case code list call output input example reason step branch project package library interface \
    account address archive batch buffer build cache cart channel checkout client column \
    command commit config connection context cursor customer database deadline document entry error event field file \
    filter fixture handler header image index invoice item job key layout limit listener lock message metric \
    migration model module order page parser path payload payment permission plugin price queue record \
    report request response result role route row schema server session signal socket state stream summary \
    table task template test text thread timeout title token tool type usage user value version worker";
const VERBS: &str = "use make get set run call change keep show need see take try test look give know work add apply build check clear close compare convert create decode delete encode fetch find fix \
    flush format handle load merge move open parse read refresh register remove rename render reset resolve retry \
    return save send skip sort split start stop update validate wrap write";
const ADJECTIVES: &str = "same other right wrong whole next real simple good small large different important active broken cached current default duplicate empty expired failing first hidden invalid \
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
    "The password and the secret are read from the environment, so the %n does not need to know about them.",
    "This is not a %n that we can %v from here, so I would like to %v the %a %n instead and see what happens.",
    "Let me %v the %n to make sure that there is no %a %n left in it, and then I will %v the rest of them.",
    "The function takes a %n and returns the %a %n, which is not what the %n expects when it has more than one.",
    "I think that it would be better to have a function for this, because we do the same thing in the %n as well.",
    "If you want, I can also %v the %n, but that is not the %a %n and it should be done in a separate %n.",
    "It does not %v because there is a %n between the two, and by the time we get to the %n it has been set to %d.",
    "All of the tests pass now. The only thing that I could not %v was the %a %n, as it needs a %n of its own.",
    "We should be able to %v this without a %n; could you find out how it is used and which of these are still %a?",
];
const CODE: &[&str] = &[
    "pub fn %v_%n(&self, %n: &%N) -> Result<%N%N, Error> {",
    "    let %a_%n = self.%n.%v(%n.%v_%n(), %d)?;",
    "    if %n.is_%a() && %n_count > %d {",
    "        return Err(Error::%N(\"could not %v the %a %n\".into()));",
    "    }",
    "",
    "/** Returns a function that will %v the %n, or null if the %n is not a %n or has not been set. */",
    "    const %a%N = %n.filter((%n) => typeof %n.%v === 'function' && !%n.is%N).map(%v%N);",
    "    # This is not the %a %n: it is only used to %v the %n when there is no other %n.",
    "    // We %v the %n here, since the %a %n may %v it later.",
    "import { %v%N, %N%N } from '../%n/%n';",
    "export async function %v%N(%n: %N, options: %NOptions = {}) {",
    "  const { %n, %n } = await %n.%v%N({ %n: %d, %a: true });",
    "def %v_%n(self, %n: %N, %n: int = %d) -> list[%N]:",
    "        %n_%n = [%v(%n) for %n in self.%n if not %n.%a]",
    "\tlog.Printf(\"%v %n: %a %n\\n\", %n.%N)",
    "\tif err := %n.%N(ctx, \"%n\"); err != nil {\n\t\treturn nil, errors.Wrap(err, \"%v %n\")\n\t}\n",
    "\tfor _, %n := range %n {\n\t\tif %n.%N == \"\" {\n\t\t\tcontinue\n\t\t}\n\t\t%v(%n)\n\t}",
    "\t\t{\n\t\t\tname: \"%a %n\",\n\t\t\twant: \"%n\",\n\t\t},",
    "\treturn %n\n}\n",
    "import (\n\t\"context\"\n\t\"%n/%n\"\n)\n",
];
const OUTPUT: &[&str] = &[
    "test %n::%n::%v_%a_%n ... ok",
    "src/%n/%n_%n.rs:%d:    let %n = %v_%n(&%n);",
    "-rw-r--r--  1 dev dev %d Dec 12 09:41 %n_%n.ts",
    "%h %N: %v the %a %n when the %n is %a",
    "   Compiling %n-%n v0.%d.0",
    "warning: %a %n `%n_%n` in src/%n/%n.py, line %d",
    "INFO [%n] %v %n in request id=%h status=\"%a\" elapsed=%dms",
    "    at %N.%v%N (node_modules/%n-%n/lib/%n.js:%d:%d)",
    "\u{1b}[32mPASS\u{1b}[0m tests/%n/%v-%n.test.ts (%d ms)",
    " M src/%n/%a_%n.go",
    "error: expected a %n, but the %a %n in function `%v_%n` is not a valid %n",
    "docs/%n.md:%d:You can %v the %n at any time, as long as it is not in use by another %n.",
    "{\n  \"sha\": \"%h\",\n  \"state\": \"%a\",\n  \"labels\": [\"%n\", \"%n\"]\n}",
    "@@ -%d +%d @@\n-\t\t%v(\"%n\")\n+\t\t%v(\"%a %n\")\n \t}\n ",
    "%n/%n.go:%d:\t\tfound := %v(\"%n\")",
    "ok  \t%n/%n/internal\t0.%ds",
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
            let line = words.fill_any(patterns, rng);
            // The truth counts these phrases only where a script puts them.
            if [COMMON_PHRASE, ABSENT_PHRASE].iter().any(|phrase| line.to_lowercase().contains(phrase)) {
                continue;
            }
            text += &line;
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
