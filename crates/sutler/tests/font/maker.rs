//! Writes small OpenType fonts of polygons, with 1000 units to the em and every advance 1000.
//! Glyph 0 is a bar, and the rest are `A`, `B` and so on.

pub(crate) type Contour = Vec<[i16; 2]>;
pub(crate) type Table = (&'static [u8; 4], Vec<u8>);

/// Clockwise, with y going up.
pub(crate) fn rectangle(left: i16, bottom: i16, right: i16, top: i16) -> Contour {
    vec![[left, bottom], [left, top], [right, top], [right, bottom]]
}

pub(crate) fn reversed(contour: Contour) -> Contour {
    contour.into_iter().rev().collect()
}

/// `A` is a square, and `B` is one with a hole.
pub(crate) fn squares() -> Vec<Vec<Contour>> {
    let holed = vec![rectangle(0, -200, 800, 600), reversed(rectangle(200, 0, 600, 400))];
    vec![vec![rectangle(100, 0, 600, 500)], holed]
}

pub(crate) fn truetype(glyphs: &[Vec<Contour>]) -> Vec<Table> {
    let (mut glyf, mut loca) = (Vec::new(), words(&[0, 0]));
    for contours in with_bar(glyphs) {
        let points = contours.concat();
        glyf.extend(words(&[contours.len() as i32, 0, 0, 0, 0]));
        let mut last = -1;
        for contour in &contours {
            last += contour.len() as i32;
            glyf.extend(words(&[last]));
        }
        glyf.extend(words(&[0]));
        glyf.extend(vec![1; points.len()]);
        for axis in 0..2 {
            glyf.extend(steps(&points).flat_map(|step| step[axis].to_be_bytes()));
        }
        loca.extend((glyf.len() as u32).to_be_bytes());
    }
    [shared_tables(glyphs.len()), vec![(b"glyf", glyf), (b"loca", loca)]].concat()
}

/// Its contours run the other way, as PostScript's do.
pub(crate) fn postscript(glyphs: &[Vec<Contour>]) -> Vec<Table> {
    let program = |contours: Vec<Contour>| {
        let points: Contour = contours.iter().cloned().flat_map(reversed).collect();
        let (move_to, line_to, end) = (21, 5, 14);
        let operators = contours.iter().flat_map(|contour| {
            (0..contour.len()).map(|at| if at == 0 { move_to } else { line_to })
        });
        let step = |(step, operator): ([i16; 2], u8)| {
            let [[a, b], [c, d]] = step.map(i16::to_be_bytes);
            [28, a, b, 28, c, d, operator]
        };
        steps(&points).zip(operators).flat_map(step).chain([end]).collect()
    };
    let start = |programs_at: u8| {
        let top = vec![28, 0, programs_at, 17, 139, 28, 0, programs_at, 18];
        [vec![1, 0, 4, 2], index(&[b"Made".into()]), index(&[top]), words(&[0, 0])].concat()
    };
    let programs: Vec<_> = with_bar(glyphs).map(program).collect();
    let cff = [start(start(0).len() as u8), index(&programs)].concat();
    [shared_tables(glyphs.len()), vec![(b"CFF ", cff)]].concat()
}

/// Kerns `AB` in the old table.
pub(crate) fn kern(amount: i32) -> Table {
    (b"kern", words(&[0, 1, 0, 20, 1, 1, 6, 0, 0, 1, 2, amount]))
}

/// Kerns `AB` in the new one.
pub(crate) fn gpos(amount: i32) -> Table {
    let scripts = [words(&[1]), b"DFLT".into(), words(&[8, 4, 0, 0, 0xffff, 1, 0])].concat();
    let features = [words(&[1]), b"kern".into(), words(&[8, 0, 1, 0])].concat();
    let lookups = words(&[1, 4, 2, 0, 1, 8, 1, 18, 4, 0, 1, 12, 1, 2, amount, 1, 1, 1]);
    (b"GPOS", [words(&[1, 0, 10, 30, 44]), scripts, features, lookups].concat())
}

/// For [`squares`]: an axis `wght` from 400 to 900, at whose end `A` is 500 units to the right.
pub(crate) fn weight() -> Vec<Table> {
    let axis = [b"wght".into(), words(&[400, 0, 400, 0, 900, 0, 0, 256])].concat();
    // Every point moves, but for the four that follow the outline and carry its metrics.
    let deltas = [vec![0, 0x43], words(&[500; 4]), vec![0x83, 0x87]].concat();
    let glyph = [words(&[1, 10, deltas.len() as i32, 0xa000, 0x4000]), deltas].concat();
    let end = glyph.len() as i32 / 2;
    vec![
        (b"fvar", [words(&[1, 0, 16, 2, 1, 20, 0, 8]), axis].concat()),
        (b"gvar", [words(&[1, 0, 1, 0, 0, 28, 3, 0, 0, 28, 0, 0, end, end]), glyph].concat()),
    ]
}

pub(crate) fn file(tables: &[Table]) -> Vec<u8> {
    file_at(0, tables)
}

pub(crate) fn collection(faces: [&[Table]; 2]) -> Vec<u8> {
    let first = file_at(20, faces[0]);
    let second_at = 20 + first.len();
    let header = words(&[1, 0, 0, 2, 0, 20, 0, second_at as i32]);
    [b"ttcf".into(), header, first, file_at(second_at, faces[1])].concat()
}

fn file_at(start: usize, tables: &[Table]) -> Vec<u8> {
    let mut tables = tables.to_vec();
    tables.sort();
    let version = if tables[0].0 == b"CFF " { b"OTTO" } else { b"\0\x01\0\0" };
    let mut header = [version.into(), words(&[tables.len() as i32, 0, 0, 0])].concat();
    let mut body = Vec::new();
    for (tag, table) in &tables {
        let offset = start + 12 + 16 * tables.len() + body.len();
        header.extend(*tag);
        header.extend([0, offset as u32, table.len() as u32].map(u32::to_be_bytes).as_flattened());
        body.extend(table);
    }
    [header, body].concat()
}

fn shared_tables(letters: usize) -> Vec<Table> {
    let count = letters as i32 + 1;
    let head = [&[1, 0, 0, 0, 0, 0, 0x5f0f, 0x3cf5, 0, 1000][..], &[0; 15], &[1, 0]].concat();
    let hhea = [&[1, 0, 800, -200, 100][..], &[0; 12], &[count]].concat();
    let cmap = [0, 1, 3, 10, 0, 12, 12, 0, 0, 28, 0, 0, 0, 1, 0, 65, 0, 63 + count, 0, 1];
    vec![
        (b"head", words(&head)),
        (b"hhea", words(&hhea)),
        (b"maxp", words(&[0, 0x5000, count])),
        (b"hmtx", words(&[1000, 0]).repeat(letters + 1)),
        (b"cmap", words(&cmap)),
    ]
}

fn with_bar(glyphs: &[Vec<Contour>]) -> impl Iterator<Item = Vec<Contour>> {
    [vec![rectangle(0, 0, 100, 700)]].into_iter().chain(glyphs.iter().cloned())
}

fn steps(points: &[[i16; 2]]) -> impl Iterator<Item = [i16; 2]> {
    let before = [&[0, 0]].into_iter().chain(points);
    points.iter().zip(before).map(|(to, from)| [to[0] - from[0], to[1] - from[1]])
}

fn index(items: &[Vec<u8>]) -> Vec<u8> {
    let mut offsets = vec![1];
    for item in items {
        offsets.push(offsets[offsets.len() - 1] + item.len() as i32);
    }
    [words(&[items.len() as i32]), vec![2], words(&offsets), items.concat()].concat()
}

fn words(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_be_bytes()).collect()
}
