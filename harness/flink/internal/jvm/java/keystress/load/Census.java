package keystress.load;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.heap.HeapKeyedStateBackend;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/**
 * Counts the live items in each of a subtask's states, and their serialized bytes.
 *
 * <p>Counting all of a large state would stop the job for seconds. So each census counts the next few key groups, and
 * takes the others to have changed in the same proportion since they were counted. That keeps the weight of a group
 * with one very large key, which a random sample would mostly miss.
 */
abstract class Census {
    /** The amount in one key group of one state. */
    static final class Amount {
        double items;
        double bytes;
        /** Items that are still stored, and cost as much to count. */
        double expired;
    }

    /** One state, or some timers, for which the type is null. */
    record Table(StateDescriptor.Type type, Counter counter) {
        String kind() {
            return type == null ? "timers" : type.name().toLowerCase(Locale.ROOT);
        }
    }

    interface Counter {
        /** Items with a stamp up to expired do not count. */
        Amount count(int keyGroup, long expired) throws Exception;
    }

    /** So many of a key group's timers are looked at. */
    static final int TIMERS_SEEN = 64;

    final AbstractKeyedStateBackend<?> backend;

    private final KeyGroupRange groups;
    private final Map<String, Amount[]> amounts = new HashMap<>();
    /** The times of the timers that this census has looked at. */
    private final List<Long> timerTimes = new ArrayList<>();
    private int nextGroup;

    Census(AbstractKeyedStateBackend<?> backend) {
        this.backend = backend;
        groups = backend.getKeyGroupRange();
    }

    static Census of(AbstractStreamOperator<?> operator) throws Exception {
        var backend = (AbstractKeyedStateBackend<?>) operator.getKeyedStateBackend();
        return backend instanceof HeapKeyedStateBackend ? new HeapCensus(backend) : new RocksDBCensus(backend);
    }

    /** Returns what the backend holds by now, by Flink's names. */
    abstract Map<String, Table> tables() throws Exception;

    abstract long diskBytes() throws Exception;

    @SuppressWarnings("unchecked")
    static <T> T field(Object owner, String name) throws IllegalAccessException {
        return (T) FieldUtils.readField(owner, name, true);
    }

    /** Counts one key group after another, until it has seen enough items. */
    Report.Census take(long clock, long enoughItems) throws Exception {
        Map<String, Table> tables = tables();
        int size = groups.getNumberOfKeyGroups();
        Map<String, Amount[]> fresh = new HashMap<>();
        timerTimes.clear();
        int counted = 0;
        double items = 0;
        do {
            for (Map.Entry<String, Table> table : tables.entrySet()) {
                long ttl = ttlOf(table.getKey());
                long expired = ttl == 0 || clock < Long.MIN_VALUE + ttl ? Long.MIN_VALUE : clock - ttl;
                Amount amount = table.getValue().counter().count(groups.getKeyGroupId(nextGroup), expired);
                fresh.computeIfAbsent(table.getKey(), name -> new Amount[size])[nextGroup] = amount;
                items += amount.items + amount.expired;
            }
            nextGroup = (nextGroup + 1) % size;
            counted++;
        } while (counted < size && items < enoughItems);

        List<Report.State> states = new ArrayList<>();
        for (Map.Entry<String, Amount[]> state : fresh.entrySet()) {
            String name = state.getKey();
            estimateTheRest(state.getValue(), amounts.put(name, state.getValue()));
            Amount total = sum(state.getValue(), state.getValue());
            states.add(new Report.State(name, tables.get(name).kind(), ttlOf(name), Math.round(total.items),
                    Math.round(total.bytes), counted < size));
        }
        long delay = timerTimes.isEmpty() ? 0 : Math.max(Collections.max(timerTimes) - clock, 0);
        // The ends of windows are a few times that many keys share.
        boolean aligned = timerTimes.size() >= TIMERS_SEEN && 8 * Set.copyOf(timerTimes).size() <= timerTimes.size();
        return new Report.Census(clock, states, diskBytes(), delay, aligned);
    }

    void noteTimer(long time) {
        timerTimes.add(time);
    }

    private long ttlOf(String name) throws IllegalAccessException {
        Object state = Census.<Map<String, ?>>field(backend, "keyValueStatesByName").get(name);
        boolean hasTtl = state != null && FieldUtils.getField(state.getClass(), "ttl", true) != null;
        return hasTtl ? Census.<Long>field(state, "ttl") : 0;
    }

    /** Fills in the groups that were not counted. Earlier is null the first time. */
    private static void estimateTheRest(Amount[] fresh, Amount[] earlier) {
        // A ratio of a few items would be chance. The mean of the counted groups then does better.
        final int enoughItems = 32;
        Amount now = sum(fresh, fresh);
        Amount before = earlier == null ? new Amount() : sum(earlier, fresh);
        long counted = Arrays.stream(fresh).filter(Objects::nonNull).count();
        boolean byRatio = before.items >= enoughItems && before.bytes > 0;
        for (int group = 0; group < fresh.length; group++) {
            if (fresh[group] == null) {
                fresh[group] = new Amount();
                fresh[group].items = byRatio ? earlier[group].items * now.items / before.items : now.items / counted;
                fresh[group].bytes = byRatio ? earlier[group].bytes * now.bytes / before.bytes : now.bytes / counted;
            }
        }
    }

    /** Adds up the groups that are not null in where. */
    private static Amount sum(Amount[] amounts, Amount[] where) {
        Amount sum = new Amount();
        for (int group = 0; group < amounts.length; group++) {
            if (where[group] != null) {
                sum.items += amounts[group].items;
                sum.bytes += amounts[group].bytes;
            }
        }
        return sum;
    }
}
