package keystress.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import keystress.load.DigestSink;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Hashes an output by the bytes of the job's own serializer. That costs about what a real sink's would. */
final class OutputHasher implements DigestSink.Hasher {
    private static final long GOLDEN = 0x9e3779b97f4a7c15L;

    private final TypeSerializer<Object> serializer;
    /** The number of the sink, so that an output that moves to another one changes the digest. */
    private final int sink;

    private transient DataOutputSerializer buffer;

    OutputHasher(TypeSerializer<Object> serializer, int sink) {
        this.serializer = serializer;
        this.sink = sink;
    }

    @Override
    public long hash(Object output) {
        buffer = buffer == null ? new DataOutputSerializer(256) : buffer;
        buffer.clear();
        try {
            serializer.serialize(output, buffer);
        } catch (IOException | RuntimeException e) {
            // A chained sink takes what Flink could not send, such as a tuple with a null in it.
            byte[] json = Values.json(output).getBytes(UTF_8);
            return hash(json, json.length);
        }
        return hash(buffer.getSharedBuffer(), buffer.length());
    }

    private long hash(byte[] bytes, int length) {
        long hash = absorb(GOLDEN + sink, length);
        long word = 0;
        for (int i = 0; i < length; i++) {
            word = word << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
            if (i % Long.BYTES == Long.BYTES - 1) {
                hash = absorb(hash, word);
            }
        }
        return absorb(absorb(hash, word), 0);
    }

    private static long absorb(long hash, long word) {
        hash = (hash ^ word) * GOLDEN;
        return hash ^ hash >>> 32;
    }
}
