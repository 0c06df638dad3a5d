//! Single cases: what is found, exactly, and what is left alone.

use serde_json::json;
use threadline_secrets::{find, mask};

use crate::{ALPHANUMERIC, random};

fn noise(len: usize) -> String {
    random(&mut fastrand::Rng::with_seed(7), ALPHANUMERIC, len)
}

fn token() -> String {
    format!("gh{}{}", "p_", noise(36))
}

/// `value` is found, and nothing else, where `setting` has `{}`: in plain text and in JSON.
#[track_caller]
fn check(kind: &str, setting: &str, value: &str) {
    let plain = setting.replace("{}", value);
    for text in [plain.clone(), json!({"text": format!("one\n{plain}\ntwo")}).to_string()] {
        let found: Vec<_> = find(&text).into_iter().map(|secret| (secret.kind, &text[secret.range])).collect();
        assert_eq!(found, [(kind, value)], "{text}");
        assert_eq!(mask(&mask(&text)), mask(&text));
    }
}

#[test]
fn each_providers_format_is_known() {
    let cases = [
        ("anthropic-key", "sk-ant-api03-", 90),
        ("openai-key", "sk-", 48),
        ("openai-key", "sk-proj-", 120),
        ("github-token", "ghs_", 36),
        ("github-token", "github_pat_", 82),
        ("gitlab-token", "glpat-", 20),
        ("slack-token", "xoxb-1234-", 24),
        ("stripe-key", "sk_live_", 24),
        ("stripe-key", "whsec_", 32),
        ("google-api-key", "AIza", 35),
        ("npm-token", "npm_", 36),
        ("pypi-token", "pypi-Ag", 60),
        ("huggingface-token", "hf_", 34),
    ];
    for (kind, prefix, len) in cases {
        check(kind, "use {} here", &format!("{prefix}{}", noise(len)));
    }
    check("aws-access-key", "{}", &format!("AKIA{}", noise(16).to_uppercase()));
    check("sendgrid-key", "{}", &format!("SG.{}.{}", noise(22), noise(43)));
    check("jwt", "Bearer {}", &format!("eyJ{0}.eyJ{0}.{0}", noise(20)));
    check("slack-webhook", "https://hooks.slack.com/{}", &format!("services/T01/B02/{}", noise(24)));
}

#[test]
fn a_token_is_found_after_any_escape() {
    for setting in ["TOKEN={}", "\x1b[01;31m{}\x1b[m", "\x1b[m\x1b[K{}", "?next=a%3D{}", r"a\u003d{}", "密钥{}。"] {
        check("github-token", setting, &token());
    }
}

#[test]
fn a_value_is_known_by_its_name() {
    let settings = [
        "export API_KEY={}",
        "AWS_SECRET_ACCESS_KEY = {}",
        r#"{"clientSecret": "{}"}"#,
        "x-api-key: {}",
        "?access_token={}&a=b",
        "SECRET_KEY_BASE={}",
        "API_KEY_2={}",
        "DB_PASS={}",
        "MYSQL_PWD={} mysql",
        "passphrase: {}",
        "'api_key' => '{}',",
        "env['AUTH_TOKEN'] = '{}'",
        "apiKey := \"{}\"",
        "deploy --token {} --yes",
        "deploy --api-key '{}'",
        "const apiKey: string = \"{}\";",
        "aws configure set aws_secret_access_key {}",
        "ENV API_KEY {}",
        "<password>{}</password>",
        "the password is {}",
    ];
    settings.into_iter().for_each(|setting| check("assigned-secret", setting, &noise(32)));
    check("assigned-secret", "AWS_SESSION_TOKEN={} aws", &noise(1200));
    check("assigned-secret", "password: {}", "hunter2hunter");
    check("assigned-secret", "PASSWORD='{}'", "a&b;9(Zq<7>x");
    check("assigned-secret", "DB_PASSWORD={}", "CorrectHorseBattery");
    check("assigned-secret", r#"connect(password="{}")"#, "Open!Sesame");
    check("command-password", "mysql -uroot -p{} shop", "hunter2");
    check("command-password", "curl -s -u admin:{} https://db", "hunter2");
    check("bearer-token", "Authorization: Bearer {}", &noise(32));
    check("bearer-token", "Authorization: token {}", &noise(32));
    check("url-password", "postgres://app:{}@db/main", "hunter2");
    check("url-password", "redis://:{}@db", "p@ssw0rd");
}

#[test]
fn a_credential_between_a_label_and_its_value_is_masked_too() {
    let text =
        format!("curl -H 'Authorization: Bearer {}' https://{}:x-oauth-basic@host -u me:hunter2", noise(32), token());
    assert_eq!(
        mask(&text),
        "curl -H 'Authorization: Bearer [masked]' https://ghp_…[masked]:[masked]@host -u me:[masked]"
    );
}

#[test]
fn no_line_of_a_private_key_survives() {
    for prefix in
        ["", "    ", "deploy/keys/id_rsa:12:", "keys/a.pem-13-", "\"", "// ", "+", "-", "> ", "# ", "     7\t", "7→"]
    {
        let edge = |word| format!("-----{word} RSA PRIVATE {}-----", "KEY");
        let lines = [edge("BEGIN"), noise(64), noise(64), noise(20), edge("END")];
        let key = lines.map(|line| format!("{prefix}{line}\n")).concat();
        for text in [json!(key).to_string(), key.replace('\n', "\r\n"), key] {
            assert!(!mask(&text).contains(&noise(8)) && find(&text).len() == 1, "{}", mask(&text));
        }
    }
}

#[test]
fn code_prose_and_placeholders_are_left_alone() {
    let texts = [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 3f2a9c1e-7b4d-4e8a-9c55-1d0e6f8a2b71",
        "task-management-and-scheduling-system-v2 pip install scikit-learn sk-learn",
        "API_KEY=${API_KEY} TOKEN=$CI_JOB_TOKEN_2026 secret={{vault_secret_2026}}",
        "API_KEY=your-api-key-goes-here-123 password=changeme123",
        "token = settings.oauth2.access_token",
        "secret = load_secret_from_vault_v2(name)",
        "password: Option<String>, token: Vec<u8>",
        "cache_key=9fceb02d0ae598e95dc970b7 nextPageToken=9fceb02d0ae598e95dc970b7",
        "pub Token: D3D12_DRED_ALLOCATION_TYPE, Token::to_compile_error2",
        "max_tokens=4096 tokenizer=cl100k_base_special",
        "secret: /run/secrets/database2026",
        "All three checks pass: `lint`, in a two-pass scan of /etc/passwd",
        r#"key := fmt.Sprintf("%s:%s:%d", a, b, c); pass=${line#*=}"#,
        "cache restored from key: linux-9fceb02d0ae598e95dc970b7",
        "--password-file secrets2026.txt --token-ttl 3600",
        "postgres://user:password@localhost https://example.com:8080/a@b git@github.com:a/b",
        r#"password: "required", password = storedCredential, "password": "confirmPassword""#,
        "curl -u me:$TOKEN https://db | docker run -u 1000:1000",
        "mysql -u root -p shop --port=3306; the password is required",
        "Bearer authentication-is-required",
        "-----BEGIN PUBLIC KEY-----",
    ];
    texts.into_iter().for_each(|text| assert_eq!(mask(text), text));
}

#[test]
fn a_private_key_that_is_cut_at_either_end_is_hidden() {
    let edge = |word| format!("-----{word} PRIVATE {}-----", "KEY");
    let body = [noise(64), noise(64), noise(12)];
    for prefix in ["", "a.pem:3:", "+", "     7\t"] {
        for lines in [[&[edge("BEGIN")], &body[..]].concat(), [&body[..], &[edge("END")]].concat()] {
            let key: String = lines.iter().map(|line| format!("{prefix}{line}\n")).collect();
            for text in [json!(key).to_string(), key] {
                assert!(!mask(&text).contains(&noise(6)), "{}", mask(&text));
            }
        }
    }
}

/// Reading to the end of the text from each keyword would take hours.
#[test]
fn text_made_of_keywords_is_read_once() {
    let begin = format!("-----BEGIN PRIVATE {}-----", "KEY");
    let end = begin.replace("BEGIN", "END");
    for unit in
        ["-eyJ", "sk-ant-", "token=", "password=\"$", "password=\\", "a://b:", "curl -u ", "|password|\n", &begin, &end]
    {
        let text = format!("{}\n{}", unit.repeat(100_000 / unit.len()), token());
        assert!(!mask(&text).contains(&noise(36)));
    }
}

#[test]
fn ranges_are_ordered_and_whole() {
    let pieces = "token|_KEY|api|password|PASSWORD|sk-|ghp_|://|Bearer |--|=|:|@|\"|'| |é|“|”|\\|\\n|\n|\t|,|<|>|</|(|)|;|&|**|\x1b|\
        k7Qw2Zr9Lm4Xc8Vb1N|value| is | as the |curl -u |mysql -p|echo |sudo -S|chpasswd|htpasswd -b |cookie|IDENTIFIED BY |\
        ) VALUES (|```|BEGIN |END |PRIVATE KEY|-----|Private-Lines:|$|{|}|-us1|:AA|SK";
    let pieces: Vec<&str> = pieces.split('|').chain(["|"]).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        let text: String = (0..rng.usize(..16)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let mut from = 0;
        for secret in find(&text) {
            assert!(from <= secret.range.start && text.get(secret.range.clone()).is_some(), "{text:?}");
            from = secret.range.end;
        }
    }
}
