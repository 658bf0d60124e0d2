//! Decides what a build cooks an image for: one purpose for each [`ImageUse`] that is known of it.
//!
//! A role comes from the flags by which other assets ask for the image, or else from its settings,
//! or else, under automatic compression, from its content.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use sutler_core::CookContext;
use sutler_core::cook::Uses;

use super::PixelSettings;
use crate::role::Content;
use crate::settings::{Filter, MipFilter, TextureSettings, Wrap};
use crate::texture::{PixelFlags, Purpose, SpriteSettings, is_aseprite};
use crate::{Bitmap, ColorSpace, ImageRole, ImageUse};

/// One image in a build.
pub(super) struct Subject<'a> {
    pub(super) bitmap: &'a Bitmap,
    pub(super) settings: &'a PixelSettings,
    texture: TextureSettings,
    content: OnceCell<Content>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        bitmap: &'a Bitmap,
        settings: &'a PixelSettings,
        context: &mut CookContext<'_>,
    ) -> Self {
        let mut texture = settings.of_texture();
        if settings.depends_on_use() {
            texture = context.settings::<SpriteSettings>().apply(context.settings());
        }
        texture.filter = texture.filter.or(is_aseprite(context.file()).then_some(Filter::Pixel));
        Self { bitmap, settings, texture, content: OnceCell::new() }
    }

    /// The purposes that other assets have for it, and then any others that its rules add.
    pub(super) fn known_purposes(&self, uses: &Uses) -> [Vec<Purpose>; 2] {
        let parse = |rest: &String| PixelFlags::of_descriptor(&format!("_{rest}"));
        let mut by_assets = Vec::from_iter(uses.by_assets.iter().map(parse));
        if self.settings.is_auto() {
            // A scene loads a map by its plain key, and tells a build more by another.
            let all = by_assets.clone();
            by_assets.retain(|own| {
                let is_plain =
                    *own == PixelFlags { color_space: own.color_space, ..Default::default() };
                let tells_more = |it: &PixelFlags| {
                    it.role.is_some_and(|role| !role.is_data()) && it.color_space == own.color_space
                };
                !(is_plain && all.iter().any(tells_more))
            });
        }
        let mut groups = BTreeMap::<ImageUse, Vec<PixelFlags>>::new();
        for &flags in &by_assets {
            groups.entry(self.asked(flags).usage).or_default().push(flags);
        }
        let of_assets = Vec::from_iter(groups.keys().copied());
        for flags in uses.by_rules.iter().map(parse) {
            groups.entry(self.asked(flags).usage).or_default().push(flags);
        }
        let mut purposes = Vec::from_iter(groups.values().map(|it| self.purpose(self.merge(it))));
        // One form can serve blended and opaque colour, so it is exact if either must be.
        let is_color = |purpose: &Purpose| purpose.usage != ImageUse::Data;
        let interface = Some(ImageRole::Interface);
        if self.settings.is_auto() && purposes.iter().any(|it| is_color(it) && it.role == interface)
        {
            for purpose in purposes.iter_mut().filter(|purpose| is_color(purpose)) {
                purpose.role = interface;
            }
        }
        purposes
            .into_iter()
            .partition::<Vec<_>, _>(|purpose| of_assets.contains(&purpose.usage))
            .into()
    }

    /// Its purpose if no asset uses it.
    pub(super) fn default_purpose(&self) -> Purpose {
        self.purpose(if self.settings.is_auto() {
            self.guessed_flags()
        } else {
            Default::default()
        })
    }

    /// The role that it would have under automatic compression if no asset used it.
    pub(super) fn likely_role(&self) -> ImageRole {
        self.role_for(self.asked(self.guessed_flags()))
    }

    /// The purpose of a texture with these flags. Under automatic compression it has a role.
    pub(super) fn purpose(&self, flags: PixelFlags) -> Purpose {
        let asked = self.asked(flags);
        if !self.settings.is_auto() {
            return asked;
        }
        self.asked(PixelFlags { role: Some(self.role_for(asked)), ..asked.flags() })
    }

    /// The purpose's role, or else the one that the pixels suggest.
    pub(super) fn role_for(&self, purpose: Purpose) -> ImageRole {
        match purpose.role {
            Some(ImageRole::Color) if self.bitmap.format().is_float() => ImageRole::Hdr,
            // A material does not know that its map is pixel art or a palette. A rule has the last word.
            Some(role) if role != ImageRole::Normal && self.looks_exact(purpose.usage) => {
                ImageRole::Interface
            }
            Some(role) => role,
            None => self.content().role_as(purpose.usage),
        }
    }

    pub(super) fn has_one_channel(&self) -> bool {
        self.content().has_one_channel()
    }

    fn looks_exact(&self, usage: ImageUse) -> bool {
        self.settings.is_auto()
            && self.settings.role.is_none()
            && self.content().role_as(usage) == ImageRole::Interface
    }

    /// The purpose that the flags and the settings give.
    fn asked(&self, flags: PixelFlags) -> Purpose {
        flags.purpose(&self.texture, &self.bitmap.metadata)
    }

    /// `Linear` for what looks like a normal map, unless a rule or its file says what it is.
    fn guessed_flags(&self) -> PixelFlags {
        let plain = PixelFlags::default();
        let is_normal = self.settings.color_space.or(self.bitmap.color_space()).is_none()
            && self.asked(plain).role.is_none()
            && self.content().is_normal_map();
        PixelFlags { color_space: is_normal.then_some(ColorSpace::Linear), ..plain }
    }

    pub(super) fn content(&self) -> Content {
        *self.content.get_or_init(|| Content::for_role_of(self.bitmap))
    }

    /// Flags that serve all of these, which have one use.
    fn merge(&self, group: &[PixelFlags]) -> PixelFlags {
        use ImageRole::{Cutout, Interface, Normal, OneChannel, Packed};
        let mut role = group.iter().filter_map(|flags| flags.role).reduce(|a, b| match (a, b) {
            _ if a == b => a,
            (Interface, _) | (_, Interface) => Interface,
            _ if a.is_data() || b.is_data() => Packed,
            (Cutout, _) | (_, Cutout) => Cutout,
            _ => a.min(b),
        });
        // With a box filter, a use that has no role is to get the levels that it would generate.
        let is_plain =
            !self.settings.is_auto() && self.settings.mip_filter != Some(MipFilter::Kaiser);
        if is_plain && role == Some(Normal) && group.iter().any(|flags| flags.role.is_none()) {
            role = None;
        }
        // An occlusion map may be one channel of several.
        if role == Some(OneChannel) && !self.has_one_channel() {
            role = Some(Packed);
        }
        // Older formats have one slot for normals and for heights.
        if role == Some(Normal) && self.has_one_channel() {
            role = Some(OneChannel);
        }
        let wraps = group.iter().filter_map(|flags| flags.wrap);
        let is_pixel_art = group.iter().any(|flags| flags.filter == Some(Filter::Pixel));
        let is_data = self.asked(group[0]).usage == ImageUse::Data;
        PixelFlags {
            color_space: Some(if is_data { ColorSpace::Linear } else { ColorSpace::Srgb }),
            opaque: group[0].opaque,
            role,
            cutoff: group.iter().filter_map(|flags| flags.cutoff).reduce(f32::max),
            filter: is_pixel_art.then_some(Filter::Pixel),
            // Clamping brings in no pixel from the far side, and so is never far wrong.
            wrap: wraps.reduce(|a, b| if a == b { a } else { Wrap::Clamp }),
        }
    }
}
