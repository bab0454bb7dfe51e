package keystress;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A subtask's share of the digest, as harness/workload/digest.go defines it. */
final class Digest<K extends Comparable<K>> {
    static final long GOLDEN = 0x9e3779b97f4a7c15L;

    long sum;
    long outputs;

    private final Keys<K> keys;
    private final List<K> fields = new ArrayList<>();
    private long[] values = new long[16];

    Digest(Keys<K> keys) {
        this.keys = keys;
    }

    static long absorb(long hash, long word) {
        hash = (hash ^ word) * GOLDEN;
        return hash ^ hash >>> 32;
    }

    /** Adds an entry to the output in hand, which is kept in the order of the fields. */
    void add(K field, long value) {
        int at = fields.size();
        if (at == values.length) {
            values = Arrays.copyOf(values, 2 * at);
        }
        for (; at > 0 && fields.get(at - 1).compareTo(field) > 0; at--) {
            values[at] = values[at - 1];
        }
        fields.add(at, field);
        values[at] = value;
    }

    void emit(K key, long position) {
        long hash = absorb(keys.absorb(GOLDEN, key), position);
        for (int i = 0; i < fields.size(); i++) {
            hash = absorb(keys.absorb(hash, fields.get(i)), values[i]);
        }
        sum += absorb(hash, fields.size());
        outputs++;
        fields.clear();
    }
}
