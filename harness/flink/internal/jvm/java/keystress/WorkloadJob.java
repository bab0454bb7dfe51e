package keystress;

import java.nio.ByteBuffer;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A stock workload as an ordinary job. keystress loads it as it does a user's, and replaces its source and sink. */
public final class WorkloadJob {
    public static void main(String[] args) throws Exception {
        Settings settings = new Settings(args);
        Configuration config = new Configuration();
        config.setString("pipeline.object-reuse", "true");
        config.setString("pipeline.generic-types", "false"); // which would fall back on Kryo
        config.setString("state.backend.rocksdb.use-bloom-filter", "true");
        // Together these make a state that outgrows its memory four times as fast.
        config.setString("state.backend.rocksdb.compression.per.level", "NO_COMPRESSION");
        config.setString("state.backend.rocksdb.memory.partitioned-index-filters", "true");
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment(config);
        add(env, settings, settings.keys());
        env.execute(settings.text("workload"));
    }

    private static <K> void add(StreamExecutionEnvironment env, Settings settings, Keys<K> keys) {
        env.fromData(new byte[0])
                .name("events")
                .map(new Decode<>(keys), new EventType<>(keys))
                .keyBy(event -> event.key, keys.type())
                .process(new Workloads<>(settings, keys, settings.values()), Types.LONG)
                .name(settings.text("workload"))
                .print();
    }

    /** See stock.go for the bytes. */
    private static final class Decode<K> implements MapFunction<byte[], Event<K>> {
        private final Keys<K> keys;
        private transient Event<K> event;

        Decode(Keys<K> keys) {
            this.keys = keys;
        }

        @Override
        public Event<K> map(byte[] bytes) {
            ByteBuffer record = ByteBuffer.wrap(bytes);
            event = event == null ? new Event<>() : event;
            event.position = record.getLong();
            event.key = keys.take(record);
            event.field = keys.take(record);
            event.value = record.getLong();
            return event;
        }
    }
}
