//! A cache of compiled schemas, which forgets the one that has gone unused longest.

const MAX_ENTRIES: usize = 1000;
/// Of schema text. What is compiled from it is of about the same size.
const MAX_BYTES: usize = 4 << 20;

/// A list with the last one used in front, since a topic's records mostly share one schema.
pub struct Recent<K, V>(Vec<(K, V, usize)>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> Recent<K, V> {
    #[inline]
    pub fn get<Q: ?Sized>(&mut self, key: &Q) -> Option<&V>
    where
        K: PartialEq<Q>,
    {
        let position = self.0.iter().position(|(known, ..)| known == key)?;
        if position > 0 {
            self.0[..=position].rotate_right(1);
        }
        Some(&self.0[0].1)
    }

    pub fn insert(&mut self, key: K, value: V, bytes: usize) -> &V
    where
        K: PartialEq,
    {
        let mut total = bytes;
        self.0.retain(|(known, _, bytes)| {
            total += bytes;
            total <= MAX_BYTES && *known != key
        });
        self.0.truncate(MAX_ENTRIES - 1);
        self.0.insert(0, (key, value, bytes));
        &self.0[0].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_within_its_bounds_and_keeps_what_is_in_use() {
        for bytes in [1, MAX_BYTES / 10] {
            let mut recent = Recent::default();
            for key in 0..3000 {
                recent.insert(key, (), bytes);
                assert!(recent.get(&0).is_some());
            }
            assert_eq!(recent.0.len(), MAX_ENTRIES.min(MAX_BYTES / bytes));
        }
    }
}
