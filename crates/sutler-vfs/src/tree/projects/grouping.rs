//! Sorts libraries into projects: each part with its build's main pack, and each patch with its base.

use std::collections::BTreeSet;

use super::Project;
use super::member::Member;
use crate::tree::origin::{Origin, Sample};
use crate::{File, Layer, Path};

pub(super) struct Grouping {
    pub(super) all: Vec<Project>,
    pub(super) game: Option<usize>,
    /// Each member's index in `all`, unless it is loose.
    pub(super) indices: Vec<Option<usize>>,
}

/// Each group is the indices of its members, the one that began it first.
struct Groups<'a> {
    members: &'a [Member],
    groups: Vec<Vec<usize>>,
}

pub(super) fn group(members: &[Member], name: &Path, max_version: Option<u64>) -> Grouping {
    let mut groups = Groups { members, groups: Vec::new() };
    let mut order: Vec<_> = (0..members.len()).collect();
    // What a member joins is there before it, in whatever order they were mounted.
    order.sort_by_key(|&index| match &members[index] {
        Member { origin: Some(Origin::Whole), .. } => (0, 0),
        Member { origin: Some(Origin::Part), .. } => (1, 0),
        Member { origin: None, version: None | Some(..=1), .. } => (0, 0),
        Member { version, .. } => (2, version.unwrap_or(0)),
    });
    let is_only_settings = |&index: &usize| {
        let member = &members[index];
        index > 0
            && member.mount.layer() != Layer::Mod
            && member.origin.is_none()
            && !member.is_built
            && member.has_only_settings()
    };
    let (only_settings, order): (Vec<_>, Vec<_>) = order.into_iter().partition(is_only_settings);
    for index in order {
        let group = groups.to_join(index, name);
        groups.add(group, index);
    }
    for index in only_settings {
        let beside: Vec<_> = groups.beside(&members[index]).collect();
        groups.add(groups.game_among(&beside), index);
    }
    groups.groups.sort_by_key(|group| group[0]);
    groups.into_projects(max_version)
}

impl Groups<'_> {
    fn first(&self, group: usize) -> &Member {
        &self.members[self.groups[group][0]]
    }

    fn members(&self, group: usize) -> impl Iterator<Item = &Member> {
        self.groups[group].iter().map(|&index| &self.members[index])
    }

    fn add(&mut self, group: Option<usize>, index: usize) {
        match group {
            Some(group) => self.groups[group].push(index),
            None => self.groups.push(vec![index]),
        }
    }

    fn beside(&self, member: &Member) -> impl Iterator<Item = usize> {
        (0..self.groups.len()).filter(|&group| self.members(group).any(|own| own.is_beside(member)))
    }

    fn to_join(&self, index: usize, name: &Path) -> Option<usize> {
        let member = &self.members[index];
        match &member.origin {
            Some(Origin::Whole) => None,
            Some(Origin::Part) => self.build_of(index),
            Some(Origin::Patch(samples)) => {
                let (count, group) = self.best_match(index, self.beside(member), samples)?;
                (2 * count > samples.len()).then_some(group)
            }
            None => self.base_of_unmarked(index, name).or_else(|| self.build_of(index)),
        }
    }

    /// A pack that does not say what it is, and has a higher version than one beside it, is a patch.
    fn base_of_unmarked(&self, index: usize, name: &Path) -> Option<usize> {
        let member = &self.members[index];
        let is_loose = !member.is_built && member.settings.is_none();
        if is_loose || member.version <= Some(1) || member.mount.layer() == Layer::Mod {
            return None;
        }
        let is_older = |&group: &usize| {
            let base = self.first(group);
            base.version < member.version
                && (self.groups[group][0] < index || member.files() < base.files())
        };
        let older: Vec<_> = self.beside(member).filter(is_older).collect();
        let paths = if older.is_empty() { Vec::new() } else { member.some_paths(name) };
        match self.best_match(index, older.iter().copied(), &paths)? {
            (1.., group) => Some(group),
            _ if member.mount.layer() == Layer::Base => {
                self.game_among(&self.with_likest_settings(member, older))
            }
            // An add-on that brings both files and settings is more likely one of its own.
            (_, group) => (paths.is_empty() || member.settings.is_none()).then_some(group),
        }
    }

    /// Those of the groups whose settings have the most lines in common with a member's.
    fn with_likest_settings(&self, member: &Member, mut groups: Vec<usize>) -> Vec<usize> {
        let lines = |member: &Member| -> BTreeSet<Vec<u8>> {
            let text = member.settings.as_ref().and_then(|file| file.read().ok());
            text.unwrap_or_default().split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
        };
        if groups.len() > 1 {
            let own = lines(member);
            let shared = |&group: &usize| lines(self.first(group)).intersection(&own).count();
            let most = groups.iter().map(shared).max();
            groups.retain(|group| Some(shared(group)) == most);
        }
        groups
    }

    /// The group of a main pack that has the same settings as this built one.
    fn build_of(&self, index: usize) -> Option<usize> {
        let member = &self.members[index];
        if !member.is_built || member.mount.layer() == Layer::Mod {
            return None;
        }
        let digest = |member: &Member| member.settings.as_ref().map(File::digest);
        let is_its_build = |&group: &usize| {
            let main = self.first(group);
            let may_be = match member.origin {
                Some(_) => main.mount.layer() != Layer::Mod && main.origin.is_some(),
                None => main.is_beside(member) && main.origin.is_none(),
            };
            may_be
                && main.is_built
                && main.mount.prefix() == member.mount.prefix()
                && digest(main) == digest(member)
        };
        (0..self.groups.len()).filter(is_its_build).max_by_key(|&group| self.nearness(group, index))
    }

    /// How many of the samples the best of these groups has, and which that is.
    fn best_match(
        &self,
        index: usize,
        groups: impl Iterator<Item = usize>,
        samples: &[Sample],
    ) -> Option<(usize, usize)> {
        let count = |group| {
            samples.iter().filter(|sample| self.members(group).any(|own| own.has(sample))).count()
        };
        let counted = groups.map(|group| (count(group), group));
        counted.max_by_key(|&(count, group)| (count, self.nearness(group, index)))
    }

    /// Highest for the group that was mounted last before a member, and then for the first after.
    fn nearness(&self, group: usize, index: usize) -> (bool, usize) {
        let first = self.groups[group][0];
        (first < index, usize::MAX - first.abs_diff(index))
    }

    /// The first mounted project, unless another has more than twice its files: an expansion is
    /// sometimes mounted before its game.
    fn game_among(&self, groups: &[usize]) -> Option<usize> {
        let mut groups = groups.to_vec();
        groups.sort_by_key(|&group| self.groups[group][0]);
        let is_far_larger = |group, other| {
            let sizes = self.first(group).files().zip(self.first(other).files());
            sizes.is_some_and(|(size, other)| size > other.saturating_mul(2))
        };
        let projects = groups.iter().copied().filter(|&group| self.is_project(group));
        let game =
            projects.reduce(|game, next| if is_far_larger(next, game) { next } else { game });
        game.or(groups.first().copied())
    }

    fn is_project(&self, group: usize) -> bool {
        let first = self.first(group);
        // A patch without its base has not been built alone. Nor has a mod that was made as one.
        let is_patch = match first.origin {
            None => first.version > Some(1) && first.mount.layer() == Layer::Mod,
            Some(ref origin) => matches!(origin, Origin::Patch(_)),
        };
        let has_settings =
            |member: &Member| member.settings.as_ref().is_some_and(|file| file.entry.is_file());
        // One that does not say what it is, and has no settings, was made to go by the game's.
        let is_whole = first.is_built && (first.origin.is_some() || group == 0);
        (is_whole && !is_patch) || self.members(group).any(has_settings)
    }

    /// The settings file that wins among a group's members, as it would in a tree of those alone.
    fn settings(&self, group: usize, max_version: Option<u64>) -> Option<File> {
        let mut indices = self.groups[group].clone();
        indices.sort_unstable();
        let is_shown = |file: &&File| {
            file.mount.layer() == Layer::Mod
                || max_version.is_none_or(|max| file.version() <= Some(max))
        };
        let files = indices.iter().filter_map(|&index| self.members[index].settings.as_ref());
        let winner = files.filter(is_shown).reduce(|best, later| {
            let versions = best.version().zip(later.version());
            if versions.is_some_and(|(best, later)| best > later) { best } else { later }
        });
        winner.filter(|file| file.entry.is_file()).cloned()
    }

    fn into_projects(self, max_version: Option<u64>) -> Grouping {
        let is_at_base = |&group: &usize| {
            let mount = &self.first(group).mount;
            mount.layer() == Layer::Base && mount.prefix().is_root()
        };
        let at_base: Vec<_> = (0..self.groups.len()).filter(is_at_base).collect();
        let game = self.game_among(&at_base).filter(|&game| self.is_project(game));
        // A build's settings are not for what was there before it.
        let is_under_a_build = |group| {
            game.is_some_and(|game| group < game && self.first(game).is_built) && is_at_base(&group)
        };
        let mut grouping =
            Grouping { all: Vec::new(), game: None, indices: vec![None; self.members.len()] };
        for group in 0..self.groups.len() {
            if !self.is_project(group) && !is_under_a_build(group) {
                continue;
            }
            let index = Some(grouping.all.len());
            if game == Some(group) {
                grouping.game = index;
            }
            for &member in &self.groups[group] {
                grouping.indices[member] = index;
            }
            let mount = self.first(group).mount.clone();
            grouping.all.push(Project { mount, settings: self.settings(group, max_version) });
        }
        grouping
    }
}
