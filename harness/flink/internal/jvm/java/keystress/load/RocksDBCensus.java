package keystress.load;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.util.MathUtils;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;

/** The census of the RocksDB backend, whose classes are in another package in each of Flink's versions. */
final class RocksDBCensus extends Census {
    private final RocksDB db;
    private final Map<String, Object> families;
    private final int prefixBytes;

    RocksDBCensus(AbstractKeyedStateBackend<?> backend) throws IllegalAccessException {
        super(backend);
        db = field(backend, "db");
        families = field(backend, "kvStateInformation");
        prefixBytes = field(backend, "keyGroupPrefixBytes");
    }

    @Override
    Map<String, Table> tables() throws Exception {
        MethodUtils.invokeMethod(field(backend, "writeBatchWrapper"), "flush"); // timers wait there
        Map<String, Table> tables = new HashMap<>();
        for (Map.Entry<String, Object> family : families.entrySet()) {
            ColumnFamilyHandle handle = field(family.getValue(), "columnFamilyHandle");
            Object info = field(family.getValue(), "metaInfo");
            var state = info instanceof RegisteredKeyValueStateBackendMetaInfo<?, ?> ofState ? ofState : null;
            tables.put(family.getKey(), new Table(
                    state == null ? null : state.getStateType(),
                    (group, expired) -> count(handle, state, group, expired)));
        }
        return tables;
    }

    @Override
    long diskBytes() throws Exception {
        long bytes = 0;
        for (Object family : families.values()) {
            bytes += db.getLongProperty(field(family, "columnFamilyHandle"), "rocksdb.total-sst-files-size");
        }
        return bytes;
    }

    /** The state is null for timers. */
    private Amount count(
            ColumnFamilyHandle handle, RegisteredKeyValueStateBackendMetaInfo<?, ?> state, int group, long expired)
            throws Exception {
        Amount amount = new Amount();
        try (Slice end = new Slice(prefix(group + 1));
                ReadOptions options = new ReadOptions().setFillCache(false).setIterateUpperBound(end);
                RocksIterator entries = db.newIterator(handle, options)) {
            byte[] key = null;
            for (entries.seek(prefix(group)); entries.isValid(); entries.next()) {
                key = entries.key();
                byte[] value = entries.value();
                if (state == null && amount.items < TIMERS_SEEN) {
                    noteTimer(timeOf(key));
                }
                amount.bytes += addItems(amount, state, value, expired) * (key.length + value.length);
            }
            entries.status();
            if (state == null && key != null) {
                noteTimer(timeOf(key)); // they are in the order of their times
            }
        }
        return amount;
    }

    private long timeOf(byte[] timer) {
        return MathUtils.flipSignBit(ByteBuffer.wrap(timer).getLong(prefixBytes));
    }

    /** Adds the live items in a stored value to an amount, and returns their share of it. */
    private static double addItems(
            Amount amount, RegisteredKeyValueStateBackendMetaInfo<?, ?> state, byte[] value, long expired)
            throws IOException {
        StateDescriptor.Type type = state == null ? null : state.getStateType();
        if (type == StateDescriptor.Type.LIST) {
            var list = (ListSerializer<?>) state.getStateSerializer();
            return addElements(amount, list.getElementSerializer(), value, expired);
        }
        // The stamp of a TTL comes first, but for the byte that says whether a map's value is null.
        int stampAt = type == StateDescriptor.Type.MAP ? 1 : 0;
        int live = expired == Long.MIN_VALUE || ByteBuffer.wrap(value).getLong(stampAt) > expired ? 1 : 0;
        amount.items += live;
        amount.expired += 1 - live;
        return live;
    }

    private byte[] prefix(int group) {
        // The end of the last of 128 groups still fits its byte, and that of 32,768 its two.
        byte[] prefix = new byte[prefixBytes];
        CompositeKeySerializationUtils.serializeKeyGroup(group, prefix);
        return prefix;
    }

    /** A byte parts each of a list's elements from the next. */
    private static double addElements(Amount amount, TypeSerializer<?> serializer, byte[] list, long expired)
            throws IOException {
        int all = 0;
        int live = 0;
        for (DataInputDeserializer in = new DataInputDeserializer(list); in.available() > 0; in.skipBytes(1)) {
            Object element = serializer.deserialize(in);
            all++;
            live += element instanceof TtlValue<?> stamped && stamped.getLastAccessTimestamp() <= expired ? 0 : 1;
        }
        amount.items += live;
        amount.expired += all - live;
        return (double) live / Math.max(all, 1);
    }
}
