//! `sutler meta`

use serde_json::json;
use sutler::vfs::{Fields, Library, Store, Transaction, Tree};

use crate::failure::Failure;
use crate::output;
use crate::sources::Target;

/// Show or edit a library's configuration, or one file's fields
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler meta game.pak
  sutler meta game.pak title='Star Hauler' protect='scripts/**;*.cfg'
  sutler meta game.pak --file art/ship.png author=Ada licence=")]
pub(crate) struct Meta {
    /// The values to set; an empty one removes its key
    #[arg(value_name = "KEY=VALUE", index = 2, value_parser = pair)]
    pairs: Vec<(String, String)>,

    /// The file whose fields to show or edit
    #[arg(long, value_name = "PATH")]
    file: Option<String>,

    #[command(flatten)]
    target: Target,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

impl Meta {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let store = self.target.open()?;
        let mut transaction = Transaction::new();
        for (key, value) in &self.pairs {
            match &self.file {
                Some(path) => transaction.set_field(path, key, value),
                None => transaction.configure(key, value),
            };
        }
        if !self.pairs.is_empty() || self.target.sign.is_some() {
            store.commit(&transaction)?;
        }
        let (mut fields, is_deletion) = self.fields(&store)?;
        let signer = store.signer().map(|key| key.to_string());
        if json {
            let version = fields.remove("version").and_then(|text| text.parse::<u64>().ok());
            let all = json!({ "version": version, "fields": fields, "is_deletion": is_deletion, "signer": signer });
            return Ok(output::json(&all)?);
        }
        for (key, value) in fields {
            output::line(output::plain(&format!("{key}={value}")))?;
        }
        if let Some(signer) = signer.filter(|_| self.file.is_none()) {
            output::line(format!("# signed by {signer}"))?;
        }
        if is_deletion {
            output::line("# a deletion")?;
        }
        Ok(())
    }

    /// With whether they are a deletion's.
    fn fields(&self, store: &Store) -> Result<(Fields, bool), Failure> {
        let Some(path) = &self.file else { return Ok((store.configuration(), false)) };
        let tree = Tree::new();
        tree.mount(store.clone());
        let (version, mut fields, is_deletion) = match &tree.offers(path)?[..] {
            [deletion] if deletion.file().is_none() => (deletion.version(), Fields::new(), true),
            _ => tree.file(path).and_then(|file| Ok((file.version(), file.fields()?, false)))?,
        };
        fields.extend(version.map(|version| ("version".into(), version.to_string())));
        Ok((fields, is_deletion))
    }
}
