package keystress;

import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;

/** How a workload stores a number. */
interface Values<V> extends Serializable {
    TypeInformation<V> type();

    V of(long number);

    long number(V stored);

    default long numberOrZero(V stored) {
        return stored == null ? 0 : number(stored);
    }

    record Plain() implements Values<Long> {
        public TypeInformation<Long> type() {
            return Types.LONG;
        }

        public Long of(long number) {
            return number;
        }

        public long number(Long stored) {
            return stored;
        }
    }

    /** Its padding compresses no better than keystress's own. */
    record Padded(int size) implements Values<byte[]> {
        public TypeInformation<byte[]> type() {
            return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
        }

        public byte[] of(long number) {
            ByteBuffer stored = ByteBuffer.allocate(size);
            for (long word = number; stored.remaining() >= Long.BYTES; word = word * Digest.GOLDEN + 1) {
                stored.putLong(word);
            }
            return stored.array();
        }

        public long number(byte[] stored) {
            return ByteBuffer.wrap(stored).getLong();
        }
    }
}
