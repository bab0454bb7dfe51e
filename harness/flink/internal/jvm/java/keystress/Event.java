package keystress;

/** One of keystress's events. Its time is the record's timestamp. */
final class Event<K> {
    long position;
    K key;
    K field;
    long value;
}
