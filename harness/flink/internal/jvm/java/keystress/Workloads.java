package keystress;

import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** The operators of harness/workload, on Flink's state. Each emits the hashes of its outputs. */
final class Workloads<K, V> extends KeyedProcessFunction<K, Event<K>, Long> {
    private interface Workload<K> {
        void process(Event<K> event) throws Exception;

        default void onTimer(K key, long time) throws Exception {}
    }

    private final Settings settings;
    private final Keys<K> keys;
    private final Values<V> values;

    private transient Workload<K> workload;
    private transient Digest<K> digest;
    private transient TimerService timers;
    private transient Collector<Long> out;

    Workloads(Settings settings, Keys<K> keys, Values<V> values) {
        this.settings = settings;
        this.keys = keys;
        this.values = values;
    }

    @Override
    public void open(OpenContext context) {
        digest = new Digest<>(keys);
        workload = choose();
    }

    @Override
    public void processElement(Event<K> event, Context context, Collector<Long> collector) throws Exception {
        timers = context.timerService();
        out = collector;
        workload.process(event);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Long> collector) throws Exception {
        out = collector;
        workload.onTimer(context.getCurrentKey(), time);
    }

    /** Gives a state the run's TTL, if it has one. */
    private <D extends StateDescriptor<?, ?>> D expiring(D descriptor) {
        if (settings.number("ttl") > 0) {
            // The least cleanup that is still on: by default the heap copies five keys' maps at each access.
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(settings.number("ttl")))
                    .cleanupIncrementally(1, false).build());
        }
        return descriptor;
    }

    private <T> ValueState<T> value(String name, TypeInformation<T> type) {
        return getRuntimeContext().getState(expiring(new ValueStateDescriptor<>(name, type)));
    }

    private MapState<K, V> map(String name) {
        return getRuntimeContext().getMapState(expiring(new MapStateDescriptor<>(name, keys.type(), values.type())));
    }

    private Workload<K> choose() {
        return switch (settings.text("workload")) {
            case "count" -> count();
            case "pairs" -> pairs();
            case "totals" -> totals(true);
            case "tally" -> totals(false);
            case "clicks" -> clicks(false);
            case "clicks-entries" -> clicks(true);
            case "visits" -> new Visits(settings.number("gap"));
            default -> throw new IllegalArgumentException("the adapter has no workload " + settings.text("workload"));
        };
    }

    private void emit(Event<K> event, K field, long value) {
        digest.add(field, value);
        out.collect(digest.finish(event.key, event.position));
    }

    private Workload<K> count() {
        ValueState<V> sums = value("sum", values.type());
        return event -> {
            long sum = values.numberOrZero(sums.value()) + event.value;
            emit(event, event.key, sum);
            sums.update(values.of(sum));
        };
    }

    private Workload<K> pairs() {
        ValueState<V> waiting = value("waiting", values.type());
        ValueState<K> first = value("first", keys.type());
        return event -> {
            long unpaired = values.numberOrZero(waiting.value());
            if (unpaired == 0) {
                waiting.update(values.of(1));
                first.update(event.key);
                return;
            }
            emit(event, first.value(), unpaired + 1);
            waiting.clear();
            first.clear();
        };
    }

    private Workload<K> totals(boolean loop) {
        MapState<K, V> totals = map("totals");
        return event -> {
            long total = values.numberOrZero(totals.get(event.field)) + event.value;
            totals.put(event.field, values.of(total));
            if (!loop) {
                emit(event, event.field, total);
                return;
            }
            for (Map.Entry<K, V> entry : totals.entries()) {
                emit(event, entry.getKey(), values.number(entry.getValue()));
            }
        };
    }

    private Workload<K> clicks(boolean overEntries) {
        MapState<K, V> clicks = map("clicks");
        return event -> {
            V held = clicks.get(event.field);
            if (held != null && values.number(held) == event.value) {
                return;
            }
            clicks.put(event.field, values.of(event.value));
            if (overEntries) {
                for (Map.Entry<K, V> entry : clicks.entries()) {
                    digest.add(entry.getKey(), values.number(entry.getValue()));
                }
            } else {
                for (K field : clicks.keys()) {
                    digest.add(field, values.number(clicks.get(field)));
                }
            }
            out.collect(digest.finish(event.key, event.position));
        };
    }

    private final class Visits implements Workload<K> {
        private final long gap;
        private final ListState<V> visit =
                getRuntimeContext().getListState(expiring(new ListStateDescriptor<>("values", values.type())));
        private final ValueState<Long> deadline =
                getRuntimeContext().getState(new ValueStateDescriptor<>("deadline", Types.LONG));

        Visits(long gap) {
            this.gap = gap;
        }

        @Override
        public void process(Event<K> event) throws Exception {
            Long old = deadline.value();
            if (old != null) {
                timers.deleteProcessingTimeTimer(old);
            }
            long next = Math.min(timers.currentProcessingTime(), Long.MAX_VALUE - gap) + gap;
            visit.add(values.of(event.value));
            timers.registerProcessingTimeTimer(next);
            deadline.update(next);
        }

        @Override
        public void onTimer(K key, long time) throws Exception {
            long length = 0;
            Iterable<V> elements = visit.get();
            if (elements != null) {
                for (V unused : elements) {
                    length++;
                }
            }
            digest.add(key, length);
            out.collect(digest.finish(key, time));
            visit.clear();
            deadline.clear();
        }
    }
}
