//! The atlas that grows on demand.

use std::collections::HashSet;

use sutler::font::AtlasCursor;
use sutler::{ErrorKind, Font, Rect};

use crate::Game;
use crate::maker::{file, rectangle, truetype};

fn letters() -> impl Iterator<Item = char> {
    ('!'..='~').chain('\u{c0}'..='\u{17f}').chain('\u{410}'..='\u{44f}')
}

#[test]
fn a_cursor_is_given_each_glyph_once() {
    let game = Game::new(&[]);
    let (font, mut cursor) = (game.load("default"), AtlasCursor::default());
    font.measure("abc");
    game.assets.load::<Font>("default").unwrap().info().preview().unwrap();
    assert_eq!(font.changes(&mut cursor), []);
    font.layout("abba ");
    let first = font.changes(&mut cursor);
    assert_eq!(first.iter().map(|update| update.starts_page()).collect::<Vec<_>>(), [true, false]);
    font.layout("cab");
    assert_eq!((font.changes(&mut cursor).len(), font.changes(&mut cursor).len()), (1, 0));

    let other = game.load("default@20{Chars=61-64, U+62}");
    assert_eq!(other.changes(&mut cursor).len(), 5, "four letters and the missing glyph");
}

#[test]
fn glyphs_never_move_or_overlap_while_threads_fill_the_pages() {
    let font = Game::new(&[]).load("default@31");
    let before = font.layout("Hello");
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (font, mut letters) =
                (&font, letters().chain('\u{1e80}'..='\u{1ef9}').collect::<Vec<_>>());
            letters.extend(('\u{384}'..='\u{3ce}').chain('\u{460}'..='\u{513}'));
            fastrand::Rng::with_seed(seed).shuffle(&mut letters);
            scope.spawn(move || {
                for letter in letters {
                    font.layout(&letter.to_string());
                }
            });
        }
    });
    assert_eq!(font.layout("Hello"), before);

    let updates = font.changes(&mut AtlasCursor::default());
    let (mut taken, mut pages) = (HashSet::new(), 0);
    for update in &updates {
        pages += usize::from(update.starts_page());
        let (Rect { x, y, width, height }, [across, down]) = (update.rect(), update.page_size());
        assert!(update.page() < pages && x as u32 + width <= across && y as u32 + height <= down);
        let mut texels =
            (0..width * height).map(|at| (x as u32 + at % width, y as u32 + at / width));
        assert!(texels.all(|texel| taken.insert((update.page(), texel))));
    }
    assert_eq!(pages, 2);
    for quad in font.layout(&letters().collect::<String>()).quads() {
        let Rect { x, y, width, height } = quad.rect;
        let bordered = Rect { x: x - 1, y: y - 1, width: width + 2, height: height + 2 };
        let update = updates.iter().find(|it| (it.page(), it.rect()) == (quad.page, bordered));
        assert_eq!(quad.uv[2] * update.unwrap().page_size()[0] as f32, (x as u32 + width) as f32);
    }
}

#[test]
fn growth_stops_at_sixteen_pages() {
    let mut glyphs = vec![vec![rectangle(0, 0, 1100, 1100)]; 60];
    glyphs[0] = vec![rectangle(0, 0, 3000, 10)];
    let game = Game::new(&[("a.ttf", &file(&truetype(&glyphs)))]);
    let font = game.load("a.ttf@1000");
    assert_eq!(font.layout("A").undrawn(), 1, "it is wider than a page");
    let layout = font.layout("BCDEFGHIJKLMNOPQRS");
    assert_eq!((layout.quads().len(), layout.undrawn()), (16, 2));
    assert_eq!(layout.size(), font.measure("BCDEFGHIJKLMNOPQRS"));
    for last in ["55", "10ffff"] {
        game.fails(&format!("a.ttf@1000{{Chars=0-{last}}}"), ErrorKind::TooLarge, "over 16 pages");
    }
}
