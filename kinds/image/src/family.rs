//! The families of block formats, and which of them the player's GPU takes.

use std::fmt;

use sutler_core::{Context, Manager, Result, SettingChoice};

use crate::settings::BitmapSettings;

/// Block formats that a GPU takes all or none of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum GpuFamily {
    /// BC1 to BC7, on desktops and consoles.
    Bc,
    /// ASTC, on phones and Apple's computers.
    Astc,
    /// ETC2 and EAC, on all phones.
    Etc2,
}

impl SettingChoice for GpuFamily {
    const CHOICES: &[(&str, Self)] =
        &[("bc", Self::Bc), ("astc", Self::Astc), ("etc2", Self::Etc2)];
}

impl GpuFamily {
    /// As the settings spell it.
    pub fn name(self) -> &'static str {
        Self::CHOICES[self as usize].0
    }

    /// Those that the GPU takes, if that is known. The asset loads again when they change.
    pub fn of_device(context: &mut Context<'_>) -> Option<Vec<Self>> {
        context.setting_value(BitmapSettings::DEVICE_FORMATS)
    }

    /// Those that a manager has been told its GPU takes, if it has.
    pub fn of_manager(manager: &Manager) -> Option<Vec<Self>> {
        manager.settings().of_project::<BitmapSettings>().device_formats
    }

    /// Tells a manager which ones its GPU takes. It reloads the assets that have asked.
    pub fn set_for(manager: &Manager, families: &[Self]) -> Result<()> {
        // Their order means nothing, and must not cause a reload.
        let taken = Self::CHOICES.iter().filter(|(_, family)| families.contains(family));
        let names = Vec::from_iter(taken.map(|(name, _)| *name));
        manager.set_project_setting(BitmapSettings::DEVICE_FORMATS.name(), &names.join(","))
    }
}

impl fmt::Display for GpuFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
