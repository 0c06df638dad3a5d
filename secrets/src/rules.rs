//! The rules, as data: providers' formats, the words that name a credential, and commands that take one.

use Alphabet::{Alnum, Base64, Digits, Dotted, Hex, Jwt, Mixed, Path, Upper, Url};
use Argument::{After, Attached, Last, Next, Piped};
use Class::{Key, Password, Secret};

use crate::text::WordList;

/// The characters of a token after its marker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alphabet {
    Digits,
    Hex,
    /// Capitals, digits and `-`.
    Upper,
    Alnum,
    /// Letters and digits, with at least one capital and one small letter.
    Mixed,
    /// Letters, digits, `_` and `-`.
    Url,
    /// Letters, digits and `_-.~`.
    Dotted,
    /// Three parts of base64, joined by dots.
    Jwt,
    /// Letters, digits and `_-+/=`.
    Base64,
    /// The rest of a URL's path, or a cookie's value. The marker is not part of the credential.
    Path,
}

/// A provider's format: a marker, with at least `before` characters before it and `after` characters after it.
pub(crate) struct Format {
    pub(crate) kind: &'static str,
    pub(crate) before: usize,
    pub(crate) marker: &'static str,
    pub(crate) alphabet: Alphabet,
    pub(crate) after: usize,
}

const fn prefix(kind: &'static str, marker: &'static str, alphabet: Alphabet, after: usize) -> Format {
    infix(kind, 0, marker, alphabet, after)
}

const fn infix(kind: &'static str, before: usize, marker: &'static str, alphabet: Alphabet, after: usize) -> Format {
    Format { kind, before, marker, alphabet, after }
}

pub(crate) const FORMATS: &[Format] = &[
    prefix("twilio-key", "SK", Hex, 32),
    prefix("1password-key", "A3-", Upper, 33),
    prefix("1password-token", "ops_eyJ", Base64, 100),
    prefix("adobe-secret", "p8e-", Url, 32),
    prefix("age-key", "AGE-SECRET-KEY-1", Upper, 58),
    prefix("airtable-token", "pat", Dotted, 79),
    prefix("alibaba-access-key", "LTAI", Alnum, 16),
    prefix("anthropic-key", "sk-ant-", Url, 20),
    prefix("artifactory-key", "AKCp", Alnum, 60),
    prefix("artifactory-token", "cmVmd", Alnum, 55),
    prefix("atlassian-token", "ATATT3", Base64, 100),
    prefix("atlassian-token", "ATCTT3", Base64, 100),
    infix("authress-key", 10, ".acc_", Dotted, 40),
    infix("authress-key", 10, ".acc-", Dotted, 40),
    prefix("aws-access-key", "AKIA", Upper, 16),
    prefix("aws-access-key", "ASIA", Upper, 16),
    prefix("aws-access-key", "ABIA", Upper, 16),
    prefix("aws-access-key", "ACCA", Upper, 16),
    prefix("aws-access-key", "A3T", Upper, 17),
    infix("azure-secret", 3, "7Q~", Dotted, 31),
    infix("azure-secret", 3, "8Q~", Dotted, 31),
    prefix("bedrock-key", "ABSK", Base64, 100),
    prefix("bedrock-key", "bedrock-api-key-", Base64, 28),
    prefix("clickhouse-key", "4b1d", Mixed, 38),
    prefix("clojars-token", "CLOJARS_", Alnum, 60),
    prefix("cloudflare-key", "v1.0-", Url, 170),
    prefix("databricks-token", "dapi", Url, 32),
    prefix("defined-networking-key", "dnkey-", Base64, 79),
    prefix("digitalocean-token", "doo_v1_", Hex, 64),
    prefix("digitalocean-token", "dop_v1_", Hex, 64),
    prefix("digitalocean-token", "dor_v1_", Hex, 64),
    prefix("discord-webhook", "/api/webhooks/", Path, 60),
    prefix("docker-token", "dckr_pat_", Url, 24),
    prefix("doppler-token", "dp.pt.", Dotted, 40),
    prefix("doppler-token", "dp.st.", Dotted, 40),
    prefix("doppler-token", "dp.sa.", Dotted, 40),
    prefix("doppler-token", "dp.ct.", Dotted, 40),
    prefix("dropbox-token", "sl.", Dotted, 130),
    prefix("duffel-token", "duffel_", Base64, 48),
    prefix("dynatrace-token", "dt0c01.", Dotted, 80),
    prefix("easypost-token", "EZAK", Alnum, 54),
    prefix("easypost-token", "EZTK", Alnum, 54),
    prefix("facebook-token", "EAAM", Alnum, 100),
    prefix("facebook-token", "EAAC", Alnum, 100),
    prefix("flutterwave-key", "FLWSECK", Url, 18),
    prefix("flutterwave-key", "FLWPUBK", Url, 32),
    prefix("fly-token", "fo1_", Url, 43),
    prefix("fly-token", "fm1a_", Base64, 100),
    prefix("fly-token", "fm1r_", Base64, 100),
    prefix("fly-token", "fm2_", Base64, 100),
    prefix("frameio-token", "fio-u-", Base64, 64),
    prefix("github-token", "ghp_", Alnum, 30),
    prefix("github-token", "gho_", Alnum, 30),
    prefix("github-token", "ghu_", Alnum, 30),
    prefix("github-token", "ghs_", Alnum, 30),
    prefix("github-token", "ghr_", Alnum, 30),
    prefix("github-token", "github_pat_", Url, 30),
    prefix("gitlab-token", "glpat-", Dotted, 20),
    prefix("gitlab-token", "glcbt-", Dotted, 20),
    prefix("gitlab-token", "gldt-", Dotted, 20),
    prefix("gitlab-token", "glffct-", Dotted, 20),
    prefix("gitlab-token", "glft-", Dotted, 20),
    prefix("gitlab-token", "glimt-", Dotted, 20),
    prefix("gitlab-token", "glagent-", Dotted, 20),
    prefix("gitlab-token", "gloas-", Dotted, 20),
    prefix("gitlab-token", "glptt-", Dotted, 20),
    prefix("gitlab-token", "glrt-", Dotted, 20),
    prefix("gitlab-token", "glsoat-", Dotted, 20),
    prefix("gitlab-token", "GR1348941", Url, 20),
    prefix("gitlab-session", "_gitlab_session=", Path, 32),
    prefix("google-api-key", "AIza", Url, 35),
    prefix("google-secret", "GOCSPX-", Url, 24),
    prefix("google-token", "ya29.", Dotted, 30),
    prefix("grafana-key", "eyJrIjoi", Base64, 70),
    prefix("grafana-token", "glc_", Base64, 32),
    prefix("grafana-token", "glsa_", Url, 40),
    prefix("groq-key", "gsk_", Alnum, 48),
    prefix("harness-key", "pat.", Dotted, 68),
    prefix("harness-key", "sat.", Dotted, 68),
    prefix("heroku-key", "HRKU-", Url, 36),
    prefix("huggingface-token", "hf_", Alnum, 30),
    prefix("huggingface-token", "api_org_", Alnum, 30),
    prefix("infracost-token", "ico-", Alnum, 32),
    prefix("intra42-secret", "s-s4t2", Url, 64),
    prefix("jwt", "eyJ", Jwt, 36),
    prefix("jwt", "ZXlKaGJHY2lPaU", Base64, 40),
    prefix("jwt", "ZXlKMGVYQWlPaU", Base64, 40),
    prefix("linear-key", "lin_api_", Alnum, 40),
    infix("mailchimp-key", 32, "-us", Digits, 1),
    prefix("mailgun-key", "key-", Hex, 32),
    infix("maxmind-key", 36, "_mmk", Url, 0),
    prefix("new-relic-key", "NRAK-", Alnum, 27),
    prefix("new-relic-key", "NRII-", Url, 32),
    prefix("new-relic-key", "NRJS-", Hex, 19),
    prefix("notion-token", "ntn_", Alnum, 40),
    prefix("npm-token", "npm_", Alnum, 36),
    prefix("octopus-key", "API-", Upper, 26),
    prefix("openai-key", "sk-", Url, 28),
    prefix("openshift-token", "sha256~", Url, 43),
    prefix("perplexity-key", "pplx-", Alnum, 40),
    prefix("planetscale-token", "pscale_", Dotted, 35),
    prefix("postman-key", "PMAK-", Url, 59),
    prefix("prefect-key", "pnu_", Alnum, 36),
    prefix("pulumi-token", "pul-", Hex, 40),
    prefix("pypi-token", "pypi-Ag", Url, 40),
    prefix("readme-key", "rdme_", Alnum, 70),
    prefix("replicate-token", "r8_", Alnum, 37),
    prefix("rubygems-key", "rubygems_", Hex, 48),
    prefix("scalingo-token", "tk-us-", Url, 48),
    prefix("sendgrid-key", "SG.", Dotted, 60),
    prefix("sendinblue-key", "xkeysib-", Url, 64),
    prefix("sentry-token", "sntrys_", Base64, 60),
    prefix("sentry-token", "sntryu_", Hex, 64),
    prefix("settlemint-token", "sm_aat_", Alnum, 16),
    prefix("settlemint-token", "sm_pat_", Alnum, 16),
    prefix("settlemint-token", "sm_sat_", Alnum, 16),
    prefix("shippo-token", "shippo_", Url, 45),
    prefix("shopify-token", "shpat_", Hex, 32),
    prefix("shopify-token", "shpca_", Hex, 32),
    prefix("shopify-token", "shppa_", Hex, 32),
    prefix("shopify-token", "shpss_", Hex, 32),
    prefix("slack-token", "xoxa-", Dotted, 10),
    prefix("slack-token", "xoxb-", Dotted, 10),
    prefix("slack-token", "xoxc-", Dotted, 10),
    prefix("slack-token", "xoxd-", Dotted, 10),
    prefix("slack-token", "xoxe-", Dotted, 10),
    prefix("slack-token", "xoxe.", Dotted, 10),
    prefix("slack-token", "xoxo-", Dotted, 10),
    prefix("slack-token", "xoxp-", Dotted, 10),
    prefix("slack-token", "xoxr-", Dotted, 10),
    prefix("slack-token", "xoxs-", Dotted, 10),
    prefix("slack-token", "xapp-", Url, 16),
    prefix("slack-webhook", "hooks.slack.com/", Path, 32),
    prefix("sonar-token", "squ_", Alnum, 40),
    prefix("sonar-token", "sqp_", Alnum, 40),
    prefix("sonar-token", "sqa_", Alnum, 40),
    prefix("sourcegraph-token", "sgp_", Url, 40),
    prefix("square-token", "EAAA", Url, 56),
    prefix("square-token", "sq0atp-", Url, 22),
    prefix("square-token", "sq0csp-", Url, 40),
    prefix("stripe-key", "sk_live_", Alnum, 10),
    prefix("stripe-key", "sk_test_", Alnum, 10),
    prefix("stripe-key", "sk_prod_", Alnum, 10),
    prefix("stripe-key", "rk_live_", Alnum, 10),
    prefix("stripe-key", "rk_test_", Alnum, 10),
    prefix("stripe-key", "rk_prod_", Alnum, 10),
    prefix("stripe-key", "whsec_", Base64, 16),
    prefix("supabase-key", "sbp_", Hex, 40),
    prefix("supabase-key", "sb_secret_", Url, 24),
    prefix("tailscale-key", "tskey-", Url, 24),
    prefix("teams-webhook", "/IncomingWebhook/", Path, 32),
    infix("telegram-token", 5, ":AA", Url, 32),
    infix("terraform-token", 14, ".atlasv1.", Base64, 60),
    prefix("typeform-token", "tfp_", Dotted, 40),
    prefix("vault-token", "hvs.", Url, 24),
    prefix("vault-token", "hvb.", Url, 24),
    prefix("xai-key", "xai-", Alnum, 60),
    prefix("yandex-key", "AQVN", Url, 35),
    prefix("yandex-token", "t1.", Dotted, 90),
];

/// How much a name says about its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// A person may have chosen the value, so it can be short, or ordinary words.
    Password,
    /// The name is a credential's and nothing else's, such as `API_KEY`.
    Secret,
    /// The name has other uses, such as `key`, so the value must look random.
    Key,
}

/// A word that makes a name a credential's.
pub(crate) struct Keyword {
    pub(crate) word: &'static str,
    pub(crate) class: Class,
    /// Whether it also counts at the end of a longer word, as in `PGPASSWORD`.
    pub(crate) joins: bool,
}

const fn ending(word: &'static str, class: Class) -> Keyword {
    Keyword { word, class, joins: true }
}

const fn word(word: &'static str, class: Class) -> Keyword {
    Keyword { word, class, joins: false }
}

pub(crate) const KEYWORDS: &[Keyword] = &[
    ending("password", Password),
    ending("passwort", Password),
    ending("passwd", Password),
    ending("passphrase", Password),
    ending("passcode", Password),
    ending("pass", Password),
    ending("pwd", Password),
    word("pw", Password),
    word("psk", Password),
    word("securestring", Password),
    word("identified", Password),
    ending("secret", Secret),
    word("authorization", Secret),
    ending("token", Key),
    ending("key", Key),
    ending("auth", Key),
    word("bearer", Key),
    word("credential", Key),
    word("credentials", Key),
    word("creds", Key),
    word("cookie", Key),
    word("pat", Key),
    word("salt", Key),
    word("pepper", Key),
    word("sig", Key),
    word("contribsys", Key),
];

/// Words before `key` or `token` that leave no doubt that it is a credential.
pub(crate) const QUALIFIERS: &WordList = &WordList::new(
    "access account admin api app application auth bearer bot client consumer deploy \
    encryption hmac jwt licence license master oauth personal private refresh secret security service shared signing \
    subscription webhook",
);

/// Words before a keyword that make the name something else's.
pub(crate) const OTHER_QUALIFIERS: &WordList = &WordList::new(
    "ask bos by cache cancellation com continuation csrf dedup dedupe eos first foreign \
    has hot idempotency is lookup map max mon next num object pad page pagination partition primary pub public \
    publishable repo routing row s3 second sort sur sync tres unique",
);

/// Words after a keyword that leave the name's meaning as it is.
pub(crate) const SUFFIXES: &WordList = &WordList::new(
    "admin b64 base base64 confirm confirmation data dev hex live local new old plain \
    primary prod production raw ro rw secondary staging str string test text v val value",
);

/// Words after a keyword that make the name something else's.
pub(crate) const OTHER_SUFFIXES: &WordList = &WordList::new(
    "address algorithm arn at budget count dir endpoint env error expiration expires \
    expiry field file filename fingerprint format id ids index kind label len length limit manager method mode name \
    names path pattern policy prefix prompt provider rate ref regex required size source stdin ttl type uri url usage \
    var version",
);

/// Where a command takes a password.
#[derive(Clone, Copy)]
pub(crate) enum Argument {
    /// Joined to the flag: `-pVALUE`.
    Attached(&'static str),
    /// After the flag: `-p VALUE`.
    Next(&'static str),
    /// After the flag, a user's name and a delimiter: `-u NAME:VALUE`.
    After(&'static str, u8),
    /// Last, if a flag starts like this.
    Last(&'static str),
    /// Echoed into the command: `echo VALUE | sudo -S`.
    Piped,
}

/// A command that takes a password under a flag that does not say so.
pub(crate) struct Command {
    pub(crate) program: &'static str,
    pub(crate) arguments: &'static [Argument],
}

const fn command(program: &'static str, arguments: &'static [Argument]) -> Command {
    Command { program, arguments }
}

pub(crate) const COMMANDS: &[Command] = &[
    command("7z ", &[Attached("-p")]),
    command("chpasswd", &[Piped]),
    command("curl", &[After("-u", b':'), After("--user", b':'), After("-U", b':'), After("--proxy-user", b':')]),
    command("htpasswd ", &[Last("-b"), Last("-cb"), Last("-nb"), Last("-Bb")]),
    command("http ", &[After("-a", b':')]),
    command("ldap", &[Next("-w")]),
    command("login ", &[Next("-p"), Piped]),
    command("mariadb", &[Attached("-p")]),
    command("mongo", &[Next("-p")]),
    command("mosquitto_", &[Next("-P")]),
    command("mysql", &[Attached("-p")]),
    command("openssl ", &[Next("-k")]),
    command("redis-cli", &[Next("-a")]),
    command("smbclient", &[After("-U", b'%')]),
    command("sqlcmd", &[Next("-P")]),
    command("sshpass", &[Next("-p"), Attached("-p")]),
    command("sudo -S", &[Piped]),
    command("unzip ", &[Next("-P")]),
    command("zip ", &[Next("-P")]),
];

/// Values that say that there is none, or that are a type or a keyword.
pub(crate) const NON_VALUES: &WordList = &WordList::new(
    "any async auto await basic bearer bool boolean bytes changeme const default disabled \
    empty enabled env error fail failed false function hidden i32 i64 include inherit int integer invalid key missing new nil no \
    none null number object off ok omit on optional pass passed passwd password pwd read required secret self set str \
    string text this token true u16 u32 u64 undefined unknown unset value varchar void write yes",
);

/// Words that mark a value as a blank to fill in.
pub(crate) const PLACEHOLDERS: &WordList =
    &WordList::new("changeme example here masked placeholder redacted replace todo your");

/// Words that mark a value as a test's stand-in, or as code that handles a credential.
pub(crate) const STAND_INS: &WordList = &WordList::new(
    "credential credentials dummy fake invalid key mock pass passwd password pwd sample \
    secret test token wrong",
);

/// Words that mark a value as a sentence.
pub(crate) const STOP_WORDS: &WordList = &WordList::new(
    "a an and are as at be by can cannot do does enter for from has if in is it must no \
    not of on or please required see should that the this to use was when will with you your",
);
