package keystress.load;

import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.StateEntry;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueSnapshotRestoreWrapper;
import org.apache.flink.runtime.state.heap.StateTable;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.streaming.api.operators.InternalTimer;

/** The census of the heap backend. It counts every item of a key group, and serializes only some. */
final class HeapCensus extends Census {
    private static final int FIRST_WEIGHED = 64;
    private static final int THEN_ONE_IN = 32;

    private final DataOutputSerializer buffer = new DataOutputSerializer(256);

    HeapCensus(AbstractKeyedStateBackend<?> backend) {
        super(backend);
    }

    @Override
    Map<String, Table> tables() throws Exception {
        Map<String, Table> tables = new HashMap<>();
        Map<String, StateTable<Object, Object, Object>> states = field(backend, "registeredKVStates");
        states.forEach((name, state) -> tables.put(name,
                new Table(state.getMetaInfo().getStateType(), (group, expired) -> count(state, group, expired))));
        Map<String, HeapPriorityQueueSnapshotRestoreWrapper<?>> queues =
                field(field(backend, "priorityQueuesManager"), "registeredPQStates");
        queues.forEach((name, queue) -> tables.put(name,
                new Table(null, (group, expired) -> countTimers(queue, group))));
        return tables;
    }

    @Override
    long diskBytes() {
        return 0;
    }

    private Amount count(StateTable<Object, Object, Object> state, int group, long expired) {
        Amount amount = new Amount();
        Amount weighed = new Amount();
        int entries = 0;
        for (StateEntry<Object, Object, Object> entry : state.getMapForKeyGroup(group)) {
            Collection<?> items = itemsOf(state, entry.getState());
            int live = expired == Long.MIN_VALUE ? items.size() : countLive(items, expired);
            amount.items += live;
            amount.expired += items.size() - live;
            if (entries++ < FIRST_WEIGHED || entries % THEN_ONE_IN == 0) {
                weighed.items += items.size();
                weighed.bytes += size(state.getKeySerializer(), entry.getKey())
                        + size(state.getNamespaceSerializer(), entry.getNamespace())
                        + size(state.getStateSerializer(), entry.getState());
            }
        }
        amount.bytes = amount.items * weighed.bytes / Math.max(weighed.items, 1);
        return amount;
    }

    private static Collection<?> itemsOf(StateTable<?, ?, ?> state, Object stored) {
        return switch (state.getMetaInfo().getStateType()) {
            case LIST -> (Collection<?>) stored;
            case MAP -> ((Map<?, ?>) stored).values();
            default -> stored == null ? List.of() : List.of(stored);
        };
    }

    private static int countLive(Collection<?> items, long expired) {
        int live = 0;
        for (Object item : items) {
            live += ((TtlValue<?>) item).getLastAccessTimestamp() > expired ? 1 : 0;
        }
        return live;
    }

    @SuppressWarnings("unchecked")
    private Amount countTimers(HeapPriorityQueueSnapshotRestoreWrapper<?> queue, int group) {
        Set<?> timers = queue.getPriorityQueue().getSubsetForKeyGroup(group);
        Amount amount = new Amount();
        amount.items = timers.size();
        timers.stream().limit(TIMERS_SEEN).forEach(timer -> noteTimer(((InternalTimer<?, ?>) timer).getTimestamp()));
        if (!timers.isEmpty()) {
            var serializer = (TypeSerializer<Object>) queue.getMetaInfo().getElementSerializer();
            amount.bytes = amount.items * size(serializer, timers.iterator().next());
        }
        return amount;
    }

    private int size(TypeSerializer<Object> serializer, Object value) {
        buffer.clear();
        try {
            serializer.serialize(value, buffer);
        } catch (IOException | RuntimeException e) {
            return 0; // the job's next checkpoint fails on it, with the job's own stack
        }
        return buffer.length();
    }
}
