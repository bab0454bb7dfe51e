package keystress;

import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Gives events a serializer of their own, which spares Flink both Kryo and reflection. */
final class EventType<K> extends TypeInformation<Event<K>> {
    private static final long serialVersionUID = 1L;

    private final Keys<K> keys;

    EventType(Keys<K> keys) {
        this.keys = keys;
    }

    @Override public boolean isBasicType() { return false; }
    @Override public boolean isTupleType() { return false; }
    @Override public boolean isKeyType() { return false; }
    @Override public int getArity() { return 1; }
    @Override public int getTotalFields() { return 1; }
    @Override public String toString() { return "Event"; }
    @Override public int hashCode() { return keys.hashCode(); }
    @Override public boolean canEqual(Object other) { return other instanceof EventType; }
    @Override
    public boolean equals(Object other) {
        return other instanceof EventType<?> type && type.keys.equals(keys);
    }

    @Override
    @SuppressWarnings("unchecked")
    public Class<Event<K>> getTypeClass() {
        return (Class<Event<K>>) (Class<?>) Event.class;
    }

    @Override
    public TypeSerializer<Event<K>> createSerializer(SerializerConfig config) {
        return new Serializer();
    }

    private final class Serializer extends TypeSerializerSingleton<Event<K>> {
        private static final long serialVersionUID = 1L;

        @Override public boolean isImmutableType() { return false; }
        @Override public int getLength() { return -1; }
        @Override public Event<K> createInstance() { return new Event<>(); }
        @Override public Event<K> copy(Event<K> from) { return copy(from, createInstance()); }
        @Override
        public Event<K> deserialize(DataInputView in) throws IOException {
            return deserialize(createInstance(), in);
        }
        @Override
        public void copy(DataInputView in, DataOutputView out) throws IOException {
            serialize(deserialize(in), out);
        }

        @Override
        public Event<K> copy(Event<K> from, Event<K> to) {
            to.position = from.position;
            to.key = from.key;
            to.field = from.field;
            to.value = from.value;
            return to;
        }

        @Override
        public void serialize(Event<K> event, DataOutputView out) throws IOException {
            out.writeLong(event.position);
            keys.write(event.key, out);
            keys.write(event.field, out);
            out.writeLong(event.value);
        }

        @Override
        public Event<K> deserialize(Event<K> event, DataInputView in) throws IOException {
            event.position = in.readLong();
            event.key = keys.read(in);
            event.field = keys.read(in);
            event.value = in.readLong();
            return event;
        }

        @Override
        public TypeSerializerSnapshot<Event<K>> snapshotConfiguration() {
            throw new UnsupportedOperationException("events are never kept in state");
        }
    }
}
