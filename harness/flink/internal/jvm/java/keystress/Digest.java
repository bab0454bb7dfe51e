package keystress;

/** Hashes outputs for the digest, as docs/run.md defines it. */
final class Digest<K> {
    static final long GOLDEN = 0x9e3779b97f4a7c15L;

    private final Keys<K> keys;
    private long entries;

    Digest(Keys<K> keys) {
        this.keys = keys;
    }

    static long absorb(long hash, long word) {
        hash = (hash ^ word) * GOLDEN;
        return hash ^ hash >>> 32;
    }

    /** Adds an entry to the output in hand. Their order does not matter. */
    void add(K field, long value) {
        entries += absorb(keys.absorb(GOLDEN, field), value);
    }

    /** Ends the output in hand, and returns its hash. */
    long finish(K key, long position) {
        long hash = absorb(absorb(keys.absorb(GOLDEN, key), position), entries);
        entries = 0;
        return hash;
    }
}
