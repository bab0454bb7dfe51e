package keystress;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/** The type of a job's keys and fields. */
interface Keys<K> extends Serializable {
    TypeInformation<K> type();

    /** Takes one from a record that keystress has sent. */
    K take(ByteBuffer record);

    void write(K key, DataOutputView out) throws IOException;

    K read(DataInputView in) throws IOException;

    long absorb(long hash, K key);

    record Longs() implements Keys<Long> {
        public TypeInformation<Long> type() {
            return Types.LONG;
        }

        public Long take(ByteBuffer record) {
            return record.getLong();
        }

        public void write(Long key, DataOutputView out) throws IOException {
            out.writeLong(key);
        }

        public Long read(DataInputView in) throws IOException {
            return in.readLong();
        }

        public long absorb(long hash, Long key) {
            return Digest.absorb(hash, key);
        }
    }

    /** A string has one char for each byte, so it can hold any bytes. */
    record Strings() implements Keys<String> {
        public TypeInformation<String> type() {
            return Types.STRING;
        }

        public String take(ByteBuffer record) {
            int length = record.getInt();
            record.position(record.position() + length);
            return new String(record.array(), record.position() - length, length, ISO_8859_1);
        }

        public void write(String key, DataOutputView out) throws IOException {
            StringValue.writeString(key, out);
        }

        public String read(DataInputView in) throws IOException {
            return StringValue.readString(in);
        }

        public long absorb(long hash, String key) {
            hash = Digest.absorb(hash, key.length());
            long word = 0;
            for (int i = 0; i < key.length(); i++) {
                word |= (long) key.charAt(i) << 8 * (i % 8);
                if (i % 8 == 7) {
                    hash = Digest.absorb(hash, word);
                    word = 0;
                }
            }
            return Digest.absorb(hash, word);
        }
    }
}
