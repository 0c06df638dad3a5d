//! The crate's folders import only those before them, so there is no circle among them.

use std::{fs, path::Path};

const FOLDERS: [&str; 6] = ["model", "read", "agents", "records", "catalog", "brief"];

fn check_imports(path: &Path, later_folders: &[&str]) {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|entry| check_imports(&entry.unwrap().path(), later_folders));
    }
    let source = fs::read_to_string(path).unwrap();
    for import in source.split("use crate::").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let names = |folder: &&str| import.contains(&format!("{folder}::"));
        assert!(FOLDERS.iter().any(names), "{} imports from the crate's root", path.display());
        assert!(!later_folders.iter().any(names), "{} imports a later folder", path.display());
    }
}

#[test]
fn each_folder_imports_only_earlier_ones() {
    for (index, folder) in FOLDERS.iter().enumerate() {
        check_imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder), &FOLDERS[index + 1..]);
    }
}
