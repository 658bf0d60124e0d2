//! Orders triangles for a GPU's cache of shaded vertices, by Sander, Nehab and Barczak's Tipsify:
//! draw all around one vertex, then move to a neighbour that will still be in the cache.

/// Small enough that any GPU has as many.
const CACHE: usize = 16;

/// None unless the new order has fewer misses.
pub(crate) fn reorder(triangles: &[[u32; 3]], vertices: usize) -> Option<Vec<[u32; 3]>> {
    let corners = || triangles.as_flattened().iter().map(|&vertex| vertex as usize);
    // How many triangles each vertex has left, and which those were at first.
    let mut live = vec![0; vertices];
    for vertex in corners() {
        live[vertex] += 1;
    }
    let mut starts = live.clone();
    for vertex in 1..vertices {
        starts[vertex] += starts[vertex - 1];
    }
    let mut around = vec![0; triangles.len() * 3];
    for (corner, vertex) in corners().enumerate() {
        starts[vertex] -= 1;
        around[starts[vertex]] = (corner / 3) as u32;
    }
    starts.push(around.len());

    let (mut cache, mut is_drawn) = (Cache::new(vertices), vec![false; triangles.len()]);
    let (mut order, mut recent, mut unvisited) =
        (Vec::with_capacity(triangles.len()), Vec::new(), 0..vertices);
    let mut centre = unvisited.find(|&vertex| live[vertex] > 0);
    while let Some(vertex) = centre {
        let first_neighbour = recent.len();
        for triangle in
            around[starts[vertex]..starts[vertex + 1]].iter().map(|&triangle| triangle as usize)
        {
            if !std::mem::replace(&mut is_drawn[triangle], true) {
                order.push(triangles[triangle]);
                for vertex in triangles[triangle].map(|vertex| vertex as usize) {
                    recent.push(vertex);
                    live[vertex] -= 1;
                    cache.touch(vertex);
                }
            }
        }
        let stays_cached =
            |&vertex: &usize| Some(cache.age(vertex)).filter(|age| age + 2 * live[vertex] <= CACHE);
        centre = (recent[first_neighbour..]
            .iter()
            .copied()
            .filter(|&vertex| live[vertex] > 0)
            .max_by_key(stays_cached))
        .or_else(|| std::iter::from_fn(|| recent.pop()).find(|&vertex| live[vertex] > 0))
        .or_else(|| unvisited.find(|&vertex| live[vertex] > 0));
    }
    let mut before = Cache::new(vertices);
    for vertex in corners() {
        before.touch(vertex);
    }
    (cache.clock < before.clock).then_some(order)
}

/// First in, first out. Its clock counts the misses.
struct Cache {
    entered: Vec<usize>,
    clock: usize,
}

impl Cache {
    fn new(vertices: usize) -> Self {
        Self { entered: vec![0; vertices], clock: CACHE + 1 }
    }

    fn age(&self, vertex: usize) -> usize {
        self.clock - self.entered[vertex]
    }

    fn touch(&mut self, vertex: usize) {
        if self.age(vertex) > CACHE {
            self.entered[vertex] = self.clock;
            self.clock += 1;
        }
    }
}
