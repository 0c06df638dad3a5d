//! When two Windows paths are one directory, on any system.

use threadline_core::Place;

#[test]
fn spellings_of_a_windows_directory_share_one_canonical_spelling() {
    let cases: [(&str, &[&str]); 4] = [
        (r"Q:\w\app", &[r"q:\w\app", "Q:/w/app", r"Q:\w\app\", "q:/w//app/", r"\\?\q:\w\app", r"\\.\Q:\w\app"]),
        (r"Q:\", &["q:/", r"\\?\Q:\", r"Q:\w\.\..\.."]),
        (r"\\server\share", &[r"\\?\UNC\server\share", r"\\?\unc\server\share\", r"\\server\share\w\..\.."]),
        ("Q:\\caf\u{e9}", &["q:/cafe\u{301}"]),
    ];
    for (plain, others) in cases {
        // Windows would ask the network about a share.
        if cfg!(windows) && plain.starts_with('\\') {
            continue;
        }
        for other in others {
            assert_eq!(Place::new(other), Place::new(plain));
            assert_eq!(Place::new(other).canonical(), plain);
        }
    }
    assert_ne!(Place::new(r"Q:\w\app"), Place::new(r"R:\w\app"));
}

#[test]
#[cfg(unix)]
fn a_directory_is_within_another_only_at_a_separator() {
    let cases = [
        (r"c:\w\app\src", "C:/w/app", true),
        (r"\\?\C:\w\app", r"C:\w\app\", true),
        (r"C:\w", r"c:\", true),
        (r"\\?\UNC\server\share\app", r"\\server\share", true),
        ("/nowhere/app", "/", true),
        (r"C:\w\app2", r"C:\w\app", false),
        (r"C:\w", r"C:\w\app", false),
        (r"C:\w", "/", false),
        (r"\\server\share", "/server", false),
        (r"/nowhere/app\src", "/nowhere/app", false),
    ];
    for (inner, outer, expected) in cases {
        assert_eq!(Place::new(inner).is_within(&Place::new(outer)), expected, "{inner} in {outer}");
    }
}
